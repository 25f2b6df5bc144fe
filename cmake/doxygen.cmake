# The target `docs` writes the API reference to html/ in the build folder.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
find_package(Doxygen QUIET)
if(NOT DOXYGEN_FOUND)
  return()
endif()

# A declaration that says it all has no comment, and is listed nonetheless.
set(DOXYGEN_EXTRACT_ALL YES)
set(DOXYGEN_EXCLUDE_SYMBOLS mixden::detail mixden::detail::*)
set(DOXYGEN_HIDE_FRIEND_COMPOUNDS YES)
set(DOXYGEN_JAVADOC_AUTOBRIEF YES)
set(DOXYGEN_SORT_MEMBER_DOCS NO)
set(DOXYGEN_STRIP_FROM_PATH ${PROJECT_SOURCE_DIR}/include)
set(DOXYGEN_STRIP_FROM_INC_PATH ${PROJECT_SOURCE_DIR}/include)
set(DOXYGEN_GENERATE_TREEVIEW YES)
set(DOXYGEN_HAVE_DOT NO)
set(DOXYGEN_CLASS_GRAPH TEXT)
set(DOXYGEN_STRIP_CODE_COMMENTS NO)
set(DOXYGEN_QUIET YES)
set(DOXYGEN_WARN_AS_ERROR FAIL_ON_WARNINGS)

file(CONFIGURE OUTPUT front.dox CONTENT [[
/// \mainpage API reference
/// Include mixden/mixden.hpp for all of the namespace \ref mixden, and link `mixden::mixden`. The test kit is in
/// \ref mixden::testing. The manual begins at README.md.
///
/// | To | Start at |
/// |---|---|
/// | Fit a table | mixden::Estimator, mixden::Table |
/// | Build a network | mixden::Model, mixden::DistributionLayer, mixden::heads |
/// | Train and save it | mixden::fit, mixden::save, mixden::load |
/// | Ask about a prediction | mixden::Distribution, mixden::Predictor |
///
/// What holds for a whole group of declarations, such as the errors that they throw, is in the source of their header.
]])
doxygen_add_docs(docs ${PROJECT_SOURCE_DIR}/include/mixden ${PROJECT_BINARY_DIR}/front.dox)
