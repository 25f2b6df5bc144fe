#include "data/table_store.hpp"

#include <cstring>
#include <utility>

#include "data/blocks.hpp"

// A block in the file: its positions; then for each column its values, the sizes of its texts, the texts, the row and
// size of each spelling, and the spellings.
namespace mixden::detail {
namespace {

struct Spelt {
  std::uint32_t row;
  std::uint32_t size;
};

std::size_t memory_of(const Table& table) {
  std::size_t bytes = table.rows() * sizeof(double) * (table.columns().size() + 1);
  for (const Table::Column& column : table.columns()) {
    for (const std::string& text : column.texts) bytes += sizeof(std::string) + text.size();
    bytes += column.spellings.size() * sizeof(column.spellings[0]);
  }
  return bytes;
}

template <class T>
void put(std::string& bytes, const std::vector<T>& values) {
  const std::size_t count = values.size();
  bytes.append(reinterpret_cast<const char*>(&count), sizeof(count));
  bytes.append(reinterpret_cast<const char*>(values.data()), count * sizeof(T));
}

template <class T>
std::vector<T> take(const char*& at) {
  std::size_t count = 0;
  std::memcpy(&count, at, sizeof(count));
  std::vector<T> values(count);
  if (count > 0) std::memcpy(values.data(), at + sizeof(count), count * sizeof(T));
  at += sizeof(count) + count * sizeof(T);
  return values;
}

}  // namespace

void TableStore::add(Table block) {
  if (blocks() == 0) heading_ = block.select({});
  heading_.append(block.select({}));
  rows_ += block.rows();
  if (file_) return write(block);
  bytes_ += memory_of(block);
  held_.push_back(std::move(block));
  if (bytes_ <= memory_bytes_) return;
  file_.emplace();
  for (const Table& each : std::exchange(held_, {})) write(each);
}

void TableStore::write(const Table& block) {
  std::string bytes;
  bytes.reserve(memory_of(block));
  put(bytes, block.origin().positions);
  for (const Table::Column& column : block.columns()) {
    put(bytes, column.values);
    std::vector<std::uint32_t> sizes(column.texts.size());
    for (std::size_t row = 0; row < sizes.size(); ++row) sizes[row] = column.texts[row].size();
    put(bytes, sizes);
    for (const std::string& text : column.texts) bytes += text;
    std::vector<Spelt> places;
    places.reserve(column.spellings.size());
    for (const auto& [row, spelling] : column.spellings)
      places.push_back({static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(spelling.size())});
    put(bytes, places);
    for (const auto& [row, spelling] : column.spellings) bytes += spelling;
  }
  written_.push_back({file_->size(), bytes.size(), with_positions(block.origin(), {})});
  file_->append(bytes);
}

const Table& TableStore::block(std::size_t index) {
  if (!file_) return held_[index];
  const Written& place = written_[index];
  std::string bytes(place.bytes, '\0');
  file_->read(place.offset, place.bytes, bytes.data());
  const char* at = bytes.data();
  Table::Origin origin = place.origin;
  origin.positions = take<std::size_t>(at);
  std::vector<Table::Column> columns = heading_.columns();
  for (Table::Column& column : columns) {
    column.values = take<double>(at);
    for (const std::uint32_t size : take<std::uint32_t>(at))
      column.texts.emplace_back(std::exchange(at, at + size), size);
    for (const auto [row, size] : take<Spelt>(at))
      column.spellings.emplace_back(row, std::string(std::exchange(at, at + size), size));
  }
  return loaded_ = Table(std::move(columns), std::move(origin));
}

}  // namespace mixden::detail
