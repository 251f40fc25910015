#include "control/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "base/system.h"

namespace abreast::control {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  operator int() const { return number_; }

 private:
  int number_;
};

bool write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

// A new file in the folder, under a name that no other save is using.
int create_draft(const std::filesystem::path& folder, std::filesystem::path& draft) {
  for (int attempt = 0;; ++attempt) {
    draft = folder / (".abreast-" + std::to_string(getpid()) + "-" + std::to_string(attempt));
    const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0 || errno != EEXIST) return file;
  }
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
  const auto failure = [] { return std::invalid_argument(std::generic_category().message(errno)); };
  // Opening a pipe would otherwise wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat facts{};
  if (file < 0 || fstat(file, &facts) != 0) throw failure();
  if (!S_ISREG(facts.st_mode)) throw std::invalid_argument("this is not a regular file");
  if (static_cast<std::uintmax_t>(facts.st_size) > most_bytes) {
    throw std::invalid_argument("the file is beyond the limit of " +
                                std::to_string(most_bytes >> 20U) + " MiB");
  }
  std::string bytes(facts.st_size, '\0');
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = read(file, &bytes[done], bytes.size() - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw failure();
    if (count > 0) done += count;
  }
  bytes.resize(done);
  return bytes;
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  const auto failure = [&](int cause) {
    return std::system_error(cause, std::generic_category(), "cannot save " + path.string());
  };
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) throw failure(S_ISDIR(old.st_mode) ? EISDIR : EINVAL);
  // A symbolic link stays, and the file that it names is replaced.
  const std::filesystem::path target = exists ? std::filesystem::canonical(path) : path;
  const std::filesystem::path folder = target.has_parent_path() ? target.parent_path() : ".";

  std::filesystem::path draft;
  const Descriptor file(create_draft(folder, draft));
  if (file < 0) throw failure(errno);
  // Not every file system has permissions to keep.
  if (exists) static_cast<void>(fchmod(file, old.st_mode & 0777U));
  if (!write_all(file, bytes) || !sync_to_disk(file) ||
      rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    throw failure(cause);
  }
  const Descriptor listing(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (listing >= 0) sync_to_disk(listing);
}

}  // namespace abreast::control
