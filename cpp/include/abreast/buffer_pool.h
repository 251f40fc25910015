// Blocks of memory that are handed out, and reused only when nothing refers to them any more.
#pragma once

#include <cstddef>
#include <memory>

namespace abreast {

// A block may outlive its pool, and any thread may acquire one or drop the last reference to it.
// The pool keeps a few idle blocks (32 MB of them, but at least 4 and at most 256) and frees the
// rest, so memory goes back to the system after a user has held many.
class BufferPool {
 public:
  explicit BufferPool(std::size_t bytes);
  BufferPool(BufferPool&& other) noexcept = default;
  BufferPool& operator=(BufferPool&& other) noexcept;
  ~BufferPool();

  // A block aligned to 64 bytes, in constant time. A new one is zeroed, and a reused one holds what
  // was last written to it. Nothing is allocated if a block is idle.
  std::shared_ptr<std::byte> acquire();

  std::size_t block_bytes() const noexcept;
  std::size_t idle_blocks() const noexcept;

 private:
  struct Shelf;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace abreast
