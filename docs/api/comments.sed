# Turns the headers' plain comments into Doxygen's.

# Doxygen would read <option> as an HTML tag.
:tags
s|(// .* )<|\1\&lt;|
t tags
# The end of a namespace documents nothing.
s|^\}  // namespace.*|}|
# The comment above `#pragma once` describes the file.
1s|^// |/// @file\n/// |
# A comment on a line of its own describes what follows it, and any other what precedes it.
s|^( *)//( \|$)|\1///\2|
s|([^ /])  +// |\1 ///< |
