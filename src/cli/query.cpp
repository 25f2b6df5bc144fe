#include <iostream>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "distributions/queries/request.hpp"
#include "mixden/error.hpp"

namespace mixden::cli {

int query() {
  int status = 0;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    detail::Json reply;
    try {
      reply = detail::answer_request(detail::parse_json(line, "the request"));
    } catch (const Error& error) {
      reply = {{"error", error.what()}};
    } catch (const std::bad_alloc&) {
      reply = {{"error", "there is not enough memory"}};
    }
    if (reply.contains("error")) status = 1;
    print(detail::dump_json(reply) + "\n");
  }
  return status;
}

}  // namespace mixden::cli
