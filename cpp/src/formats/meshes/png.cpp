// PNG images as height fields. As in MuJoCo, a height is the top 8 bits of a pixel's first channel.
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "formats/bytes.h"
#include "formats/meshes/meshes.h"
#include "model/limits.h"

namespace abreast {
namespace {

using Byte = std::uint8_t;

struct Image {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t depth = 0;  // bits per channel
  std::size_t channels = 0;
  bool indexed = false;
  bool interlaced = false;
  std::string_view palette;
  std::string compressed;
};

// The pixels that one pass over the image holds.
struct Pass {
  std::size_t left, top, across, down;
  std::size_t columns(const Image& image) const {
    return (image.width + across - 1 - left) / across;
  }
  std::size_t rows(const Image& image) const {
    return columns(image) == 0 ? 0 : (image.height + down - 1 - top) / down;
  }
  std::size_t row_bytes(const Image& image) const {
    return (columns(image) * image.channels * image.depth + 7) / 8;
  }
};

constexpr std::array<Pass, 1> kWhole{{{0, 0, 1, 1}}};
constexpr std::array<Pass, 7> kAdam7{{{0, 0, 8, 8},
                                      {4, 0, 8, 8},
                                      {0, 4, 4, 8},
                                      {2, 0, 4, 4},
                                      {0, 2, 2, 4},
                                      {1, 0, 2, 2},
                                      {0, 1, 1, 2}}};

std::uint32_t big_endian(ByteReader& reader) {
  return __builtin_bswap32(reader.read<std::uint32_t>());
}

void read_header(ByteReader reader, const Source& file, Image& image) {
  image.width = big_endian(reader);
  image.height = big_endian(reader);
  const auto [depth, colour, compression, filter, interlace] = reader.read<std::array<Byte, 5>>();
  constexpr std::array<std::size_t, 7> kChannels{1, 0, 3, 1, 2, 0, 4};
  image.depth = depth;
  image.channels = colour < kChannels.size() ? kChannels[colour] : 0;
  image.indexed = colour == 3;
  image.interlaced = interlace == 1;
  if (!std::has_single_bit(depth) || depth > 16 || compression != 0 || filter != 0) {
    file.fail("the PNG header is not valid");
  }
}

Image read_chunks(std::string_view bytes, const Source& file) {
  ByteReader reader(bytes, file);
  if (reader.take(8) != "\x89PNG\r\n\x1A\n") file.fail("not a PNG file");
  Image image;
  for (std::string_view type; type != "IEND";) {
    const std::uint32_t size = big_endian(reader);
    type = reader.take(4);
    const std::string_view data = reader.take(size);
    const auto* checked = reinterpret_cast<const Bytef*>(&type.front());
    if (big_endian(reader) != crc32_z(0, checked, data.size() + 4)) file.fail("the PNG is damaged");
    if (type == "IHDR") read_header({data, file}, file, image);
    if (type == "PLTE") image.palette = data;
    if (type == "IDAT") image.compressed += data;
  }
  if (image.width == 0 || image.height == 0 || image.channels == 0) {
    file.fail("the PNG header is not valid");
  }
  file.check_limit(image.width * image.height, limits::kHeights, "heights");
  return image;
}

int predict(int filter, int left, int above, int corner) {
  if (filter < 4) return std::array{0, left, above, (left + above) / 2}[filter];
  const int guess = left + above - corner;
  return std::ranges::min({left, above, corner}, {}, [&](int v) { return std::abs(guess - v); });
}

// `above` is empty for a pass's first row.
void unfilter(int filter, std::span<Byte> row, std::span<const Byte> above, std::size_t stride) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    const int left = i >= stride ? row[i - stride] : 0;
    const int corner = i >= stride && !above.empty() ? above[i - stride] : 0;
    row[i] += predict(filter, left, above.empty() ? 0 : above[i], corner);
  }
}

unsigned grey(const Image& image, std::span<const Byte> row, std::size_t column,
              const Source& file) {
  const std::size_t bit = column * image.channels * image.depth;
  const std::size_t bits = std::min<std::size_t>(image.depth, 8);
  const unsigned most = (1U << bits) - 1;
  const unsigned value = (unsigned{row[bit / 8]} >> (8 - bits - bit % 8)) & most;
  if (!image.indexed) return value * 255 / most;
  if (3 * value >= image.palette.size()) file.fail("the PNG is damaged");
  return static_cast<Byte>(image.palette[3 * value]);
}

}  // namespace

void read_png(std::string_view bytes, const Source& file, HeightField& field) {
  const Image image = read_chunks(bytes, file);
  const auto passes = image.interlaced ? std::span<const Pass>(kAdam7) : kWhole;
  uLongf size = 0;
  for (const Pass& pass : passes) size += pass.rows(image) * (1 + pass.row_bytes(image));
  std::vector<Byte> data(size);
  const auto* compressed = reinterpret_cast<const Bytef*>(image.compressed.data());
  if (uncompress(data.data(), &size, compressed, image.compressed.size()) != Z_OK ||
      size != data.size()) {
    file.fail("the PNG is damaged");
  }

  field.rows = static_cast<int>(image.height);
  field.columns = static_cast<int>(image.width);
  field.heights.resize(image.width * image.height);
  std::span<Byte> rest = data;
  for (const Pass& pass : passes) {
    std::span<const Byte> above;
    for (std::size_t y = 0; y < pass.rows(image); ++y) {
      const std::span<Byte> row = rest.subspan(1, pass.row_bytes(image));
      if (rest[0] > 4) file.fail("the PNG is damaged");
      unfilter(rest[0], row, above, (image.channels * image.depth + 7) / 8);
      const std::size_t from_bottom = image.height - 1 - (pass.top + y * pass.down);
      for (std::size_t x = 0; x < pass.columns(image); ++x) {
        field.heights[from_bottom * image.width + pass.left + x * pass.across] =
            static_cast<float>(grey(image, row, x, file));
      }
      above = row;
      rest = rest.subspan(1 + row.size());
    }
  }
}

}  // namespace abreast
