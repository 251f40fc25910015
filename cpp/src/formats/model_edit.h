// A model with changes made to its MJCF tree. The changes are kept among the model's files, so
// that to_mjcf() and archives give the changed model.
#pragma once

#include "abreast/model.h"
#include "formats/mjcf/mjcf.h"

namespace abreast {

// The children of `model_edit` apply in order. Four kinds change what is there:
//   <erase tag="T"/>                                 removes every element T;
//   <strip tag="T" attribute="A"/>                   removes A from every T;
//   <edit tag="T" key="A" value="V"><T ...>...</T></edit>
//                                                    gives each T in the world whose A is V these
//                                                    attributes and children; with no key, the
//                                                    first.
//   <wrap tag="body" key="A" value="V"><body .../><body .../></wrap>
//                                                    puts the body whose A is V inside the first
//                                                    new one, which takes over its joints, at the
//                                                    pose of the second.
// Any other is added as a section. Throws ModelError if the result does not compile.
Model edit_model(const Model& model, const XmlElement& model_edit);

// Keeps a model edit after those that `files` has, and applies all that they hold.
void record_model_edit(ModelFiles& files, const XmlElement& model_edit);
void apply_model_edits(const ModelFiles& files, MjcfDocument& document);

}  // namespace abreast
