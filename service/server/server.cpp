#include "service/server/server.hpp"

#include <fmt/core.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "service/methods/import_file.hpp"
#include "service/protocol/spinner.hpp"
#include "service/server/connection.hpp"
#include "service/server/home_watch.hpp"
#include "service/server/instance.hpp"
#include "service/server/trust.hpp"

namespace ktune::service {
namespace {

namespace asio = boost::asio;

constexpr std::size_t pool_threads = 4;

/// Descriptors that clients may not take from the database and the workers.
constexpr std::int64_t reserved_descriptors = 200;

std::int64_t raise_descriptor_limit() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, 1 << 20);
    setrlimit(RLIMIT_NOFILE, &limit);
    return static_cast<std::int64_t>(limit.rlim_cur);
}

/// The loop's events: new clients, signals, and changes among the installed drivers.
class Server {
public:
    Server(asio::io_context& loop, Service& service, Descriptor listener, bool system)
        : service_(service),
          system_(system),
          trust_(system, service.settings()->trusted_group),
          connections_{service, loop, pool_, searches_},
          listener_(loop, listener.release()),
          pause_(loop),
          signals_(loop, SIGTERM, SIGINT, SIGHUP),
          drivers_(loop) {
        service.stop = [&loop] { asio::post(loop, [&loop] { loop.stop(); }); };
        listener_.non_blocking(true);
        accept();
        await_signal();
        watch_drivers();
    }

    /// Ends the connections, and waits for the requests that are running.
    void close() {
        listener_.close();
        connections_.stopping = true;
        while (!connections_.open.empty()) (*connections_.open.begin())->close();
        pool_.stop();
        searches_.stop();
        pool_.join();
        searches_.join();
    }

private:
    void accept() {
        listener_.async_wait(asio::posix::descriptor_base::wait_read, [this](const auto& error) {
            if (error) return;
            // Asio's own accept would leave the socket open in a worker that is started meanwhile.
            Descriptor client(
                accept4(listener_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
            if (client) {
                admit(std::move(client));
            } else if (errno != EAGAIN) {
                pause_.expires_after(std::chrono::milliseconds(50));
                return pause_.async_wait([this](const auto&) { accept(); });
            }
            accept();
        });
    }

    void admit(Descriptor client) {
        const auto access = trust_.access(client.get());
        if (access == Access::none) {
            return turn_away(client, Error("this daemon serves its own user alone", "forbidden"));
        }
        const std::size_t most =
            std::min(service_.settings()->max_connections,
                     std::max<std::int64_t>(descriptors_ - reserved_descriptors, 4));
        // A quarter is kept for those who may stop the daemon.
        if (connections_.open.size() >= most ||
            (access != Access::all && connections_.untrusted >= most * 3 / 4)) {
            return turn_away(
                client, InputError(fmt::format("the daemon has too many clients; max_connections "
                                               "and its open-file limit allow {}",
                                               most),
                                   "limit"));
        }
        Socket socket(connections_.loop, asio::local::stream_protocol(), client.release());
        std::make_shared<Connection>(connections_, std::move(socket), access == Access::all)
            ->start();
    }

    static void turn_away(const Descriptor& client, const Error& error) {
        const auto line =
            to_line({{"jsonrpc", "2.0"}, {"id", nullptr}, {"error", describe_error(error)}});
        send(client.get(), line.data(), line.size(), MSG_NOSIGNAL);
    }

    void await_signal() {
        signals_.async_wait([this](const auto& error, int signal) {
            if (error) return;
            if (signal != SIGHUP) return service_.stop();
            asio::post(pool_, [this] { reload(); });
            await_signal();
        });
    }

    void reload() {
        sd_notify(0, "RELOADING=1");
        service_.reload_settings();
        import_from_settings(service_);
        service_.scanner.request(0);
        asio::post(connections_.loop,
                   [this, trust = Trust(system_, service_.settings()->trusted_group)] {
                       trust_ = trust;
                       sd_notify(0, "READY=1");
                   });
    }

    /// Installing or upgrading a driver rewrites its ICD file.
    void watch_drivers() {
        Descriptor events(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
        const char* named = std::getenv("OCL_ICD_VENDORS");
        const char* folder = named != nullptr && *named != '\0' ? named : "/etc/OpenCL/vendors";
        if (!events || inotify_add_watch(events.get(), folder,
                                         IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE) < 0)
            return;
        drivers_.assign(events.release());
        await_driver_change();
    }

    void await_driver_change() {
        drivers_.async_read_some(asio::buffer(driver_events_),
                                 [this](const auto& error, std::size_t) {
                                     if (error) return;
                                     service_.scanner.request(0);
                                     await_driver_change();
                                 });
    }

    Service& service_;
    bool system_;
    Trust trust_;
    std::int64_t descriptors_ = raise_descriptor_limit();
    asio::thread_pool pool_{pool_threads};
    /// One thread, so that a question which is asked again waits for the first one's result.
    asio::thread_pool searches_{1};
    Connections connections_;
    asio::posix::stream_descriptor listener_;
    asio::steady_timer pause_;
    asio::signal_set signals_;
    asio::posix::stream_descriptor drivers_;
    std::array<char, 4096> driver_events_{};
};

/// Ends as under `kill -9`, which loses nothing that was stored. An orderly end would write into a
/// folder that is being deleted, or that is another daemon's by now.
[[noreturn]] void abandon_home(Service& service, const std::filesystem::path& lost) {
    service.log.last_warning(
        fmt::format("stopping, since {} was deleted or replaced", lost.string()));
    service.store.generation().raise();
    std::_Exit(1);
}

}  // namespace

void serve(const ServerOptions& options, const std::function<void()>& ready) {
    Instance instance(options.home, options.system);
    asio::io_context loop(1);
    // A Job's thread may send to a client until the Service has ended, so it ends before the
    // Server.
    std::optional<Service> service(std::in_place, options.home, options.worker_program);
    Server server(loop, *service, instance.take_listener(), options.system);
    const HomeWatch watch(
        loop, options.home,
        {.lost = [&](const std::filesystem::path& file) { abandon_home(*service, file); },
         .touched = [&] { service->store.generation().mend(); }});
    service->log.info(
        fmt::format("ktuned {} serves {}", KTUNE_VERSION, options.home.socket.string()));
    sd_notify(0, "READY=1");
    ready();
    // A program that has asked for one Answer often asks for the next at once.
    Spinner spinner(std::chrono::microseconds(80));
    while (loop.run_one() > 0) {
        while (spinner.spin([&] { return loop.poll() > 0; })) continue;
    }
    sd_notify(0, "STOPPING=1");
    service->log.info("stopping");
    server.close();
    service.reset();
}

}  // namespace ktune::service
