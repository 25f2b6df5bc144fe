#include <fcntl.h>
#include <hdf5.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/models.hpp"

namespace {

/// Stands between this program and the disk.
struct Disk {
  /// Negative for no limit.
  std::int64_t bytes_left = -1;
  bool sync_fails = false;
  /// Without /proc, a file cannot get its name after it is written.
  bool has_proc = true;
  std::function<void(bool is_folder)> on_sync;
};

Disk* disk = nullptr;

}  // namespace

// These three take the place of the C library's.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t write(int descriptor, const void* data, std::size_t bytes) {
  if (disk && disk->bytes_left >= 0 && descriptor > STDERR_FILENO) {
    bytes = std::min<std::size_t>(bytes, disk->bytes_left);
    disk->bytes_left -= static_cast<std::int64_t>(bytes);
    errno = ENOSPC;
    if (bytes == 0) return -1;
  }
  return syscall(SYS_write, descriptor, data, bytes);
}

extern "C" int fsync(int descriptor) {
  if (struct stat status{}; disk && disk->on_sync && fstat(descriptor, &status) == 0)
    disk->on_sync(S_ISDIR(status.st_mode));
  errno = EIO;
  return disk && disk->sync_fails ? -1 : static_cast<int>(syscall(SYS_fsync, descriptor));
}

extern "C" int access(const char* path, int mode) noexcept {
  errno = ENOENT;
  if (disk && !disk->has_proc && std::string_view(path).starts_with("/proc/")) return -1;
  return static_cast<int>(syscall(SYS_faccessat, AT_FDCWD, path, mode));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace mixden::test {
namespace {

namespace fs = std::filesystem;

class Durability : public ::testing::Test {
 protected:
  Durability() {
    save(file, second);
    new_bytes = read_file(file);
    save(file, first);
    old_bytes = read_file(file);
    disk = &own_disk;
  }
  ~Durability() override { disk = nullptr; }

  void expect_only_the_old_file() const {
    EXPECT_TRUE(read_file(file) == old_bytes);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  }

  Disk own_disk;
  Folder folder;
  std::string file = folder / "m.h5";
  Model first = small_model(20'000);
  Model second = small_model(30'000);
  std::string old_bytes;
  std::string new_bytes;
};

TEST_F(Durability, KilledAt200RandomMomentsThePathHoldsOneWholeFile) {
  Generator generator{1};
  for (int round = 0; round < 200; ++round) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      try {
        for (int k = 0;; ++k) save(file, (round + k) % 2 == 0 ? second : first);
      } catch (...) {
        _exit(1);
      }
    }
    usleep(generator.below(12'000));
    kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status));
    const std::string bytes = read_file(file);
    ASSERT_TRUE(bytes == old_bytes || bytes == new_bytes) << "round " << round;
  }
}

TEST_F(Durability, AFullDiskIsAClearErrorAndKeepsTheOldFile) {
  for (const std::size_t room : {std::size_t{0}, new_bytes.size() / 2, new_bytes.size() - 1}) {
    own_disk.bytes_left = static_cast<std::int64_t>(room);
    EXPECT_TRUE(throws<FileError>([&] { save(file, second); }, {file, "No space left on device"}));
    expect_only_the_old_file();
  }
}

TEST_F(Durability, AFailedSyncKeepsTheOldFile) {
  own_disk.sync_fails = true;
  EXPECT_TRUE(throws<FileError>([&] { save(file, second); }, {file, "Input/output error"}));
  expect_only_the_old_file();
}

TEST_F(Durability, TheContentIsSyncedBeforeItsNameAndTheFolderAfter) {
  std::vector<std::pair<bool, bool>> syncs;
  own_disk.on_sync = [&](bool is_folder) { syncs.emplace_back(is_folder, read_file(file) == new_bytes); };
  save(file, second);
  EXPECT_EQ(syncs, (std::vector<std::pair<bool, bool>>{{false, false}, {true, true}}));
}

TEST_F(Durability, ALimitOnFileSizeIsAnErrorAndTheProcessExitsCleanly) {
  const auto save_under_limit = [&] {
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit limit{10'000, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
    const bool is_refused = throws<FileError>([&] { save(file, second); }, {file, "File too large"});
    // A build that counts lines writes its counts at exit.
    setrlimit(RLIMIT_FSIZE, &before);
    std::exit(is_refused ? 7 : 1);
  };
  EXPECT_EXIT(save_under_limit(), ::testing::ExitedWithCode(7), "");
  expect_only_the_old_file();
}

TEST_F(Durability, ALinkAndThePermissionsSurvive) {
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("m.h5", folder / "latest.h5");
  save(folder / "latest.h5", second);
  EXPECT_TRUE(fs::is_symlink(folder / "latest.h5"));
  EXPECT_TRUE(read_file(file) == new_bytes);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Durability, OnlyARegularFileIsReplaced) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  for (const std::string& path : {folder / "pipe", folder.path().string()}) {
    EXPECT_TRUE(throws<FileError>([&] { save(path, first); }, {path, "not a regular file"}));
    EXPECT_TRUE(throws<FileError>([&] { load(path); }, {path, "not a regular file"}));
  }
  EXPECT_TRUE(throws<FileError>([&] { save(folder / "absent/m.h5", first); }, {"absent/m.h5", "No such file"}));
}

TEST_F(Durability, ANamedTemporaryFileServesAsWell) {
  own_disk.has_proc = false;
  own_disk.bytes_left = 1000;
  EXPECT_TRUE(throws<FileError>([&] { save(file, second); }, {file, "No space left"}));
  expect_only_the_old_file();

  own_disk.bytes_left = -1;
  std::vector<std::ptrdiff_t> files;
  own_disk.on_sync = [&](bool) { files.push_back(std::distance(fs::directory_iterator(folder.path()), {})); };
  save(file, second);
  EXPECT_EQ(files, (std::vector<std::ptrdiff_t>{2, 1}));
  EXPECT_TRUE(read_file(file) == new_bytes);
}

TEST_F(Durability, ALinkToAFileThatDoesNotExistYetStaysALink) {
  fs::create_symlink("new.h5", folder / "latest.h5");
  save(folder / "latest.h5", second);
  EXPECT_TRUE(fs::is_symlink(folder / "latest.h5"));
  EXPECT_TRUE(read_file(folder / "new.h5") == new_bytes);
  fs::create_symlink("loop.h5", folder / "loop.h5");
  EXPECT_TRUE(throws<FileError>([&] { save(folder / "loop.h5", second); }, {"loop.h5", "symbolic links"}));
}

TEST_F(Durability, AReadOnlyFileIsNotReplaced) {
  fs::permissions(file, fs::perms::owner_read | fs::perms::others_read);
  EXPECT_TRUE(throws<FileError>([&] { save(file, second); }, {file, "read-only"}));
  expect_only_the_old_file();
}

TEST_F(Durability, TheOwnerAndGroupSurvive) {
  if (chown(file.c_str(), 1234, 5678) != 0) GTEST_SKIP() << "only root may give a file away";
  save(file, second);
  struct stat status{};
  ASSERT_EQ(stat(file.c_str(), &status), 0);
  EXPECT_EQ(std::pair(status.st_uid, status.st_gid), std::pair(1234U, 5678U));
}

TEST_F(Durability, AFileThatTheProgramHasOpenInHdf5Loads) {
  const hid_t own = H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  ASSERT_GE(own, 0);
  EXPECT_EQ(weights_of(load(file)), weights_of(first));
  H5Fclose(own);
}

}  // namespace
}  // namespace mixden::test
