// Random tables, saved in random forms, must read back as they were.
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "data/records.hpp"
#include "mixden/random.hpp"
#include "mixden/table.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace mixden::test {
namespace {

using Text = std::u16string;

Text wide(std::string_view ascii) { return {ascii.begin(), ascii.end()}; }

std::string in_utf8(const Text& text) {
  std::string bytes;
  for (const unsigned c : text) {
    if (c >= 0x800) bytes += {static_cast<char>(0xE0 | c >> 12U), static_cast<char>(0x80 | (c >> 6U & 0x3FU))};
    if (c >= 0x80 && c < 0x800) bytes += static_cast<char>(0xC0 | c >> 6U);
    bytes += static_cast<char>(c < 0x80 ? c : 0x80 | (c & 0x3FU));
  }
  return bytes;
}

class RandomFile {
 public:
  explicit RandomFile(std::uint64_t seed) : random_{seed} {
    const std::size_t width = 2 + random_.below(5);
    // A title with as many fields as the table cannot be told from a header.
    const Text with_commas = width == 2 ? u"Survey, 2024, second part" : u"Survey of 2024, second part";
    if (chance(3)) text_ += pick<Text>({u"Field notes", with_commas, u"# déjà vu"}) + line_end();
    if (!text_.empty() && chance(2)) text_ += line_end();
    std::vector<Text> header;
    for (std::size_t k = 0; k < width; ++k) {
      columns.push_back({fmt::format("é{}", k)});
      header.push_back(pick<Text>({u"é", u"É", u" é"}) + wide(std::to_string(k)));
    }
    add_line(header);
    const std::size_t text_column = chance(2) ? 1 + random_.below(width - 1) : width;
    for (std::size_t rows = 2 + random_.below(30); rows > 0; --rows) {
      if (chance(8)) text_ += line_end();
      lines.push_back(line_);
      std::vector<Text> cells(width);
      for (std::size_t k = 0; k < width; ++k) cells[k] = k == text_column ? add_text(k) : add_number(k);
      add_line(cells);
    }
    if (chance(3)) text_.resize(text_.size() - end_.size());
  }

  std::string write(const Folder& folder) {
    const std::string bytes = encoded();
    if (!chance(4)) return folder.write("table", bytes);
    gzFile file = gzopen((folder / "table").c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return folder / "table";
  }

  std::string shown() const { return in_utf8(text_); }

  std::vector<Table::Column> columns;
  std::vector<std::size_t> lines;
  /// Of the file that was written.
  std::string encoding_name;

 private:
  bool chance(int one_in) { return random_.below(one_in) == 0; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  Text line_end() {
    ++line_;
    return end_;
  }

  Text add_number(std::size_t k) {
    // The first column is never missing, so no row is blank; and its halves show the decimal mark.
    const double any = chance(2) ? random_.normal() * std::pow(10.0, 12 * random_.normal() / 3)
                                 : (static_cast<double>(random_.below(20'000)) - 10'000) / 1000;
    const double value = k == 0 ? static_cast<double>(random_.below(99)) + 0.5 : chance(9) ? NAN : any;
    columns[k].values.push_back(value);
    if (std::isnan(value)) return pick<Text>({u"", u"NA", u"NaN"});
    Text text = wide(fmt::format("{}", value));
    std::ranges::replace(text, u'.', decimal_);
    return text;
  }

  Text add_text(std::size_t k) {
    Text text = u"w";
    for (std::size_t n = random_.below(6); n > 0; --n)
      text += pick({u'a', u'7', u',', u';', u'\t', u'|', u' ', u'"', u'\n', u'é', u'€'});
    text += u'z';
    columns[k].values.push_back(NAN);
    columns[k].texts.push_back(in_utf8(text));
    return text;
  }

  void add_line(const std::vector<Text>& cells) {
    const Text special = separator_ == u' ' ? u"\"\n \t" : Text{u'"', u'\n', separator_};
    for (const Text& cell : cells) {
      if (&cell != cells.data()) text_.append(separator_ == u' ' ? 1 + random_.below(4) : 1, separator_);
      if (!quotes_all_ && cell.find_first_of(special) == Text::npos && !(cell.empty() && separator_ == u' ')) {
        text_ += cell;
        continue;
      }
      text_ += u'"';
      for (const char16_t c : cell) text_ += c == u'\n' ? line_end() : Text(c == u'"' ? 2 : 1, c);
      text_ += u'"';
    }
    text_ += Text(trailing_, separator_) + line_end();
  }

  std::string encoded() {
    const std::uint64_t encoding = random_.below(4);
    encoding_name = std::array{"", "UTF-16LE", "UTF-16BE", "WINDOWS-1252"}.at(encoding);
    const Text marked = encoding < 3 && chance(2) ? u'\uFEFF' + text_ : text_;
    if (encoding == 0) return in_utf8(marked);
    std::string bytes;
    for (const unsigned c : marked) {
      const std::array halves{static_cast<char>(c >> 8U), static_cast<char>(c)};
      if (encoding < 3) bytes += {halves[encoding % 2], halves[1 - encoding % 2]};
      if (encoding == 3) bytes += c == u'€' ? '\x80' : halves[1];
    }
    return bytes;
  }

  Generator random_;
  char16_t separator_ = pick({u',', u';', u'\t', u'|', u' '});
  char16_t decimal_ = pick({u'.', u','});
  Text end_ = pick<Text>({u"\n", u"\r\n", u"\r"});
  bool quotes_all_ = chance(4);
  std::size_t trailing_ = chance(4) ? 2 : 0;
  Text text_;
  std::size_t line_ = 1;
};

TEST(Forms, ATableReadsBackWhateverFormItWasSavedIn) {
  const Folder folder;
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    RandomFile file(seed);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, file.shown()));
    Table table;
    const std::string path = file.write(folder);
    ASSERT_NO_THROW(table = read_table(path, {.encoding = file.encoding_name}));
    ASSERT_EQ(table.columns().size(), file.columns.size());
    ASSERT_EQ(table.origin().positions, file.lines);
    for (const Table::Column& expected : file.columns) {
      ASSERT_TRUE(all_near(table.column(expected.name).values, expected.values, 0));
      if (!expected.texts.empty()) {
        ASSERT_EQ(table.column(expected.name).texts, expected.texts);
      }
    }
  }
}

/// The records, their lines and any error, of a text that arrives `piece` bytes at a time.
std::string transcript(std::string_view text, detail::Separator separator, std::size_t piece) {
  const auto more = [&](std::string& to) {
    const std::string_view next = text.substr(0, piece);
    text.remove_prefix(next.size());
    to += next;
    return !next.empty();
  };
  detail::Records records("", more, separator, "text");
  std::string all;
  try {
    records.skip_to(2);
    while (records.next()) {
      all += fmt::format("{} {} {}", records.line(), records.blanks(), records.is_misquoted());
      for (const std::string_view field : records.fields()) all += fmt::format("<{}>", field);
    }
  } catch (const DataError& error) {
    all += error.what();
  }
  return all;
}

TEST(Forms, RecordsDoNotDependOnWhereTheTextIsCutIntoPieces) {
  Generator random{1};
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    while (random.below(40) != 0) text += "ab,, \t\"\r\n\0"[random.below(10)];
    for (const detail::Separator separator : {detail::Separator{','}, {' '}, {' ', true}})
      ASSERT_EQ(transcript(text, separator, 1 + trial % 3), transcript(text, separator, 9999)) << text;
  }
}

}  // namespace
}  // namespace mixden::test
