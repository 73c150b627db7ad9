#include "tests/support/daemon.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <iostream>
#include <nlohmann/json.hpp>

namespace ktune {

TestHome::TestHome(const std::string& settings)
    : home(home_in(folder.path() / "home")), environment{{"KTUNE_HOME", home.state}} {
    folder.write(home.settings, settings);
}

TestHome::~TestHome() {
    try {
        stop();
    } catch (const std::exception& error) {
        std::cerr << "could not stop the daemon: " << error.what() << '\n';
    }
}

Outcome TestHome::ktune(std::vector<std::string> words) const {
    words.insert(words.begin(), built("ktune"));
    return run_program(words, environment, folder.path());
}

Json TestHome::ktune_json(std::vector<std::string> words) const {
    words.emplace_back("--json");
    const auto outcome = ktune(words);
    if (outcome.status != 0) throw std::runtime_error("ktune " + words[0] + ": " + outcome.err);
    return Json::parse(outcome.out);
}

TestProcess& TestHome::start() {
    daemon_ = std::make_unique<TestProcess>(std::vector{built("ktuned")}, environment);
    wait_until("the daemon answers", [&] {
        if (!daemon_->running()) throw std::runtime_error("ktuned ended: " + daemon_->err());
        try {
            return call("hello", Json::object()).contains("pid");
        } catch (const std::system_error&) {
            return false;
        }
    });
    return *daemon_;
}

void TestHome::stop() {
    try {
        connect().call("stop", Json::object(),
                       std::chrono::steady_clock::now() + std::chrono::seconds(30));
    } catch (const std::system_error&) {
        return;
    }
    const Descriptor lock(open(home.lock().c_str(), O_RDONLY | O_CLOEXEC));
    wait_until("the daemon is gone", [&] { return flock(lock.get(), LOCK_SH | LOCK_NB) == 0; });
}

Channel TestHome::connect() const {
    return {home.socket, no_deadline};
}

Json TestHome::call(const std::string& method, const Json& params) const {
    return connect().call(method, params);
}

}  // namespace ktune
