#include "abreast/buffer_pool.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>
#include <utility>

#include "base/memory.h"
#include "base/system.h"

namespace abreast {

// The idle blocks. Every block that is out refers to the shelf, so that it can always come back.
struct BufferPool::Shelf {
  // Lies in front of each block's bytes.
  struct Header {
    alignas(std::max_align_t) std::byte control_block[64];
    std::shared_ptr<std::byte> storage;  // The allocation that holds this very header.
    std::shared_ptr<Shelf> shelf;        // Null while idle.
    Header* next_idle = nullptr;
  };
  static constexpr std::size_t kHeaderBytes = aligned_size(sizeof(Header));
  static constexpr std::size_t kReturnedAtOnce = 16U << 20U;

  // Puts a shared_ptr's control block in the header. The block comes back in deallocate(), not in
  // the deleter, because the shared_ptr still uses its control block after the deleter has run.
  template <class T>
  struct InHeader {
    using value_type = T;
    explicit InHeader(Header* header) noexcept : header(header) {}
    template <class Other>
    InHeader(const InHeader<Other>& other) noexcept : header(other.header) {}
    bool operator==(const InHeader&) const = default;

    T* allocate(std::size_t) noexcept {
      static_assert(sizeof(T) <= sizeof(Header::control_block));
      return reinterpret_cast<T*>(header->control_block);
    }
    void deallocate(T*, std::size_t) noexcept {
      const std::shared_ptr<Shelf> shelf = std::move(header->shelf);
      if (!shelf->put(header)) shelf->discard(header);
    }

    Header* header;
  };

  static Header* create(std::size_t bytes) {
    if (kHeaderBytes + bytes < bytes) throw std::bad_alloc();
    std::shared_ptr<std::byte> storage = allocate_aligned(kHeaderBytes + bytes);
    auto* header = new (storage.get()) Header;
    header->storage = std::move(storage);
    return header;
  }

  static void destroy(Header* header) noexcept {
    const std::shared_ptr<std::byte> storage = std::move(header->storage);
    header->~Header();
  }

  // Returning memory costs system calls, so it waits until there is enough to return.
  void discard(Header* header) noexcept {
    destroy(header);
    discarded_bytes += kHeaderBytes + bytes;
    if (discarded_bytes < kReturnedAtOnce) return;
    discarded_bytes = 0;
    return_freed_memory();
  }

  bool put(Header* header) noexcept {
    const std::lock_guard lock(mutex);
    if (idle >= capacity) return false;
    header->next_idle = std::exchange(first_idle, header);
    ++idle;
    return true;
  }

  Header* take() noexcept {
    const std::lock_guard lock(mutex);
    if (first_idle == nullptr) return nullptr;
    --idle;
    return std::exchange(first_idle, first_idle->next_idle);
  }

  void close() noexcept {
    {
      const std::lock_guard lock(mutex);
      capacity = 0;
    }
    while (Header* header = take()) discard(header);
  }

  std::size_t bytes = 0;
  std::atomic<std::size_t> discarded_bytes = 0;
  std::mutex mutex;
  std::size_t capacity = 0;
  std::size_t idle = 0;
  Header* first_idle = nullptr;
};

BufferPool::BufferPool(std::size_t bytes) : shelf_(std::make_shared<Shelf>()) {
  constexpr std::size_t kIdleBytes = 32U << 20U;
  shelf_->bytes = bytes;
  shelf_->capacity = std::clamp<std::size_t>(kIdleBytes / std::max<std::size_t>(bytes, 1), 4, 256);
}

BufferPool& BufferPool::operator=(BufferPool&& other) noexcept {
  shelf_.swap(other.shelf_);
  return *this;
}

BufferPool::~BufferPool() {
  if (shelf_) shelf_->close();
}

std::shared_ptr<std::byte> BufferPool::acquire() {
  Shelf::Header* header = shelf_->take();
  if (header == nullptr) header = Shelf::create(shelf_->bytes);
  header->shelf = shelf_;
  return {header->storage.get() + Shelf::kHeaderBytes, [](std::byte*) {},
          Shelf::InHeader<std::byte>(header)};
}

std::size_t BufferPool::block_bytes() const noexcept { return shelf_->bytes; }

std::size_t BufferPool::idle_blocks() const noexcept {
  const std::lock_guard lock(shelf_->mutex);
  return shelf_->idle;
}

}  // namespace abreast
