#include <list>
#include <unordered_map>

#include "state/path.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace mixden::test {
namespace {

using Paths = std::vector<std::string>;

struct Custom final : Module {
  explicit Custom(std::function<void(Tracker&)> function) : members(std::move(function)) {}
  void track(Tracker& tracker) override { members(tracker); }

  std::function<void(Tracker&)> members;
};

TEST(Tracker, SpellsKeysOfEveryKind) {
  enum class Side : char { left = 3, right = 4 };
  std::map<int, Parameter> by_number{{-1, Parameter(1.0)}, {10, Parameter(2.0)}};
  std::map<Side, Parameter> by_enum{{Side::right, Parameter(3.0)}};
  std::map<std::pair<int, std::string>, Parameter> by_pair{{{2, "a b"}, Parameter(4.0)}};
  std::list<std::vector<std::optional<Parameter>>> nested{{std::nullopt, Parameter(5.0)}, {Parameter(6.0)}};
  const Custom module([&](Tracker& tracker) {
    tracker("number", by_number);
    tracker("enum", by_enum);
    tracker("pair", by_pair);
    tracker("nested", nested);
  });
  EXPECT_EQ(paths_of(module), (Paths{"enum/4", "nested/0/1", "nested/1/0", "number/-1", "number/10", "pair/2/a%20b"}));
}

TEST(Tracker, AwkwardNamesRoundTrip) {
  const Paths names{"a/b", "a", ".", "..", "", "größe", "%", "%2F", ".structure", std::string("nul\0", 4), "\xFF"};
  std::map<std::string, Parameter> saved;
  std::map<std::string, Parameter> restored;
  for (const std::string& name : names) {
    saved.emplace(name, Parameter(static_cast<double>(saved.size() + 1)));
    restored.emplace(name, Parameter(0.0));
    EXPECT_EQ(detail::unspell(detail::spell(name)), name);
  }
  const Folder folder;
  save(folder / "m.h5", Custom([&](Tracker& tracker) { tracker("children", saved); }));
  Custom target([&](Tracker& tracker) { tracker("children", restored); });
  restore(folder / "m.h5", target);
  for (const std::string& name : names) EXPECT_EQ(restored.at(name).item(), saved.at(name).item()) << name;
  EXPECT_EQ(load(folder / "m.h5").parameter("children/a%2Fb").item(), 1);
}

TEST(Tracker, TheShallowestPathWinsWhateverTheOrderOfDeclaration) {
  Parameter shared(1.0);
  Custom child([&](Tracker& tracker) { tracker("inner", shared); });
  std::unordered_map<std::string, Parameter> twice{{"z", shared}, {"m", shared}};
  const Custom parent([&](Tracker& tracker) {
    tracker("a", child);
    tracker("outer", twice);
  });
  EXPECT_EQ(paths_of(parent), Paths{"outer/m"});
  EXPECT_EQ(&parent.parameter("a/inner").variable(), &shared.variable());
}

struct Link final : Module {
  void track(Tracker& tracker) override {
    tracker("weight", weight);
    tracker("next", next);
  }

  Parameter weight{0.0};
  Link* next = nullptr;
};

TEST(Tracker, ACycleEndsAndIsACycleAgainAfterLoading) {
  std::array<Link, 3> ring;
  for (int k = 0; k < 3; ++k) {
    ring[k].weight.assign({k + 1.0});
    ring[k].next = &ring[(k + 1) % 3];
  }
  const Folder folder;
  save(folder / "ring.h5", ring[0]);
  const Model loaded = load(folder / "ring.h5");
  EXPECT_EQ(paths_of(loaded), (Paths{"next/next/weight", "next/weight", "weight"}));
  EXPECT_EQ(loaded.part("next/next/next").identity(), loaded.identity());
  EXPECT_EQ(loaded.parameter("next/next/next/next/weight").item(), 2);
}

TEST(Tracker, TwoEntriesWithOnePathAreRefusedBeforeAnythingIsWritten) {
  Parameter first(1.0);
  std::vector<Parameter> list{Parameter(2.0)};
  const Folder folder;
  const Custom twice([&](Tracker& tracker) {
    tracker("w", first);
    tracker("w", list[0]);
  });
  EXPECT_TRUE(throws([&] { save(folder / "m.h5", twice); }, {"two entries", "model/w"}));
  for (const bool list_first : {false, true}) {
    const Custom nested([&](Tracker& tracker) {
      if (list_first) tracker("w", list);
      tracker("w", first);
      if (!list_first) tracker("w", list);
    });
    EXPECT_TRUE(throws([&] { save(folder / "m.h5", nested); }, {"\"model/w\"", "\"model/w/0\""}));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

struct Plain final : Module {
  enum class Phase { early, late };

  void track(Tracker& tracker) override {
    tracker("count", count);
    tracker("flag", flag);
    tracker("phase", phase);
    tracker("number", number);
    tracker("text", text);
    tracker("empty_text", empty_text);
    tracker("list", list);
    tracker("empty_list", empty_list);
    tracker("generator", generator);
    tracker.setting("patience", patience);
  }

  int count = 0;
  bool flag = false;
  Phase phase = Phase::early;
  float number = 0;
  std::string text;
  std::string empty_text = "old";
  std::vector<double> list;
  std::vector<double> empty_list{1};
  Generator generator;
  int patience = 0;
};

TEST(Tracker, PlainValuesAreRestoredAndSettingsAreNot) {
  Plain saved;
  saved.count = -7;
  saved.flag = true;
  saved.phase = Plain::Phase::late;
  saved.number = -INFINITY;
  saved.text = std::string("a\0\xFF ", 4);
  saved.empty_text.clear();
  saved.list = {0.1, 1e-320};
  saved.empty_list.clear();
  saved.generator = {UINT64_MAX, 5};
  saved.patience = 9;
  const Folder folder;
  save(folder / "m.h5", saved);
  // Loading and saving again carries the values along unread.
  save(folder / "m.h5", load(folder / "m.h5"));

  Plain restored;
  restore(folder / "m.h5", restored);
  const auto all = [](const Plain& p) {
    return std::tie(p.count, p.flag, p.phase, p.number, p.text, p.empty_text, p.list, p.empty_list, p.generator.seed,
                    p.generator.counter);
  };
  EXPECT_TRUE(all(restored) == all(saved));
  EXPECT_EQ(restored.patience, 0);
}

TEST(Tracker, AnIntegerThatDoesNotFitItsMemberIsRefused) {
  std::int64_t wide = 1'000'000'000'000;
  int narrow = 3;
  const Folder folder;
  save(folder / "m.h5", Custom([&](Tracker& tracker) { tracker("n", wide); }));
  Custom target([&](Tracker& tracker) { tracker("n", narrow); });
  EXPECT_TRUE(throws<FileError>([&] { restore(folder / "m.h5", target); }, {"model/n", "1000000000000"}));
  EXPECT_EQ(narrow, 3);
}

}  // namespace
}  // namespace mixden::test
