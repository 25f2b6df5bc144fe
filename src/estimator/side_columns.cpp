#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/fail.hpp"
#include "estimator/options.hpp"
#include "mixden/inspect.hpp"

namespace mixden {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::error_code error;
    std::string name = fs::temp_directory_path(error) / "mixden-XXXXXX";
    if (!error && !mkdtemp(name.data())) error.assign(errno, std::generic_category());
    if (error) detail::fail<FileError>("cannot make a temporary folder (TMPDIR says where): {}", error.message());
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace

Estimator with_side_columns(const Estimator& estimator, const SideColumns& columns) {
  EstimatorOptions options = estimator.options();
  options.weight = columns.weight;
  options.group = columns.group;
  options.right_censored = columns.right_censored;
  options.left_censored = columns.left_censored;
  options.upper_bound = columns.upper_bound;
  // Only a new fit reads it, and it would forbid censoring.
  if (!(columns.right_censored.empty() && columns.left_censored.empty() && columns.upper_bound.empty()))
    options.conformal = 0;
  validate(options);

  // An estimator reads the options that its model carries only as it is loaded.
  const Estimator copy = estimator;  // NOLINT(performance-unnecessary-copy-initialization): its model changes.
  Model model = copy.model();
  detail::attach_options(model, options);
  const TemporaryFolder folder;
  copy.save(folder.path() / "model.h5");
  return Estimator::load(folder.path() / "model.h5");
}

}  // namespace mixden
