#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "tests/support/daemon.hpp"

namespace ktune::service {
namespace {

/// Replaces or removes one value somewhere below `value`.
void mutate_value(Json& value, std::mt19937& random) {
    static const auto odd = Json::parse(R"([null, true, 0, -1, 0.5, 1e308, 9223372036854775807,
        18446744073709551615, -9223372036854775808, "", " ", "\u0000", "a\nb", "'; --", "2^63", "é",
        [], [[]], [1, 1], [null], {}, {"": 1}, {"n": {}}])");
    if (!value.is_structured() || value.empty() || random() % 8 == 0) {
        value = odd[random() % odd.size()];
        return;
    }
    const auto child = std::next(value.begin(), static_cast<int>(random() % value.size()));
    if (random() % 8 == 0) {
        value.erase(child);
    } else {
        mutate_value(*child, random);
    }
}

std::string mutated_line(Json request, std::mt19937& random) {
    if (random() % 4 != 0) mutate_value(request["params"], random);
    auto line = request.dump();
    // The id comes first, and a request without one would get no reply.
    const auto from = line.find("\"jsonrpc\"");
    if (random() % 4 == 0) {
        line[from + random() % (line.size() - from)] = static_cast<char>(32 + random() % 224);
    }
    return line + '\n';
}

TEST_CASE("a damaged request gets one reply: a result, or an error that blames the request") {
    TestHome home;
    home.start();
    auto channel = home.connect();
    std::vector<Json> requests;
    std::istringstream lines(
        file_content(source_folder() / "tests/fuzz/seeds/message/requests.jsonl"));
    for (std::string line; std::getline(lines, line);) requests.push_back(Json::parse(line));

    std::mt19937 random(1);
    Json study = 1;
    int results = 0;
    for (int round = 0; round < 3000; ++round) {
        auto request = requests[random() % requests.size()];
        if (request["params"].contains("study")) request["params"]["study"] = study;
        const auto line = mutated_line(request, random);
        CAPTURE(line);
        channel.write(line, no_deadline);
        const auto text = channel.read_line(no_deadline);
        CAPTURE(text);
        const auto reply = Json::parse(text);
        if (reply.contains("result")) {
            study = reply["result"].value("study", study);
            ++results;
        } else {
            CHECK(reply.at("error").at("code") != -32000);
        }
    }
    CHECK(results > 300);
    CHECK(channel.call("hello", Json::object()).contains("version"));
}

}  // namespace
}  // namespace ktune::service
