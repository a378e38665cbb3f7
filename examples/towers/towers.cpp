// A tower defence with no screen. EnTT holds the components, and the bus carries all that happens.
// The same game is played at three frame rates, and must end with the same hash.
#include "world.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <thread>

EB_EVENT(Wave, "towers.Wave");
EB_EVENT(Damaged, "towers.Damaged", (int, amount), (bool, ignites));
EB_EVENT(Cooled, "towers.Cooled");
EB_EVENT(Blast, "towers.Blast", (int, position), (int, amount));
EB_EVENT(Gold, "towers.Gold", (int, amount));
EB_EVENT(OpenHud, "towers.OpenHud");
EB_EVENT(Pause, "towers.Pause", (bool, paused));

namespace {

constexpr double STEP = 1.0 / 20;
constexpr int ROAD = 400;
constexpr int WAVES = 6;
constexpr size_t JOBS = 4;
enum Clock : unsigned { GAME_CLOCK, MENU_CLOCK };

struct Creep {
    const char *name;
    int health;
    int bounty;
    int position = 0;
};

struct Tower {
    enum { BOW, TORCH, MORTAR } kind;
    int position;
    int amount;
    int reload; // In steps.
    int wait = 0;
};

class Game {
public:
    explicit Game(bool narrated) : narrated_(narrated) {
        for (eb_inbox *&inbox : inboxes_) {
            inbox = eb_inbox_create(bus_.get(), 4096);
        }
        const Tower towers[] = {{Tower::BOW, 60, 14, 9},     {Tower::TORCH, 110, 4, 31},
                                {Tower::BOW, 160, 14, 11},   {Tower::MORTAR, 210, 26, 37},
                                {Tower::BOW, 260, 14, 10},   {Tower::TORCH, 300, 4, 29},
                                {Tower::MORTAR, 340, 26, 41}};
        for (const Tower &tower : towers) {
            registry_.emplace<Tower>(entity_at(world_.create()), tower);
        }
        bus_.observe<Wave>(EB_WORLD, eb::bind<&Game::send_wave>(this));
        bus_.observe<Blast>(EB_WORLD, eb::bind<&Game::explode>(this));
        bus_.observe<Damaged>(EB_ANY, eb::bind<&Game::take_damage>(this));
        bus_.observe<eb_on_despawn>(EB_WORLD, eb::bind<&Game::settle>(this));
        bus_.observe<OpenHud>(INTERFACE, eb::bind<&Game::open_hud>(this));
        bus_.observe<Pause>(INTERFACE, eb::bind<&Game::pause>(this));
        bus_.retain(EB_WORLD, Gold{100});
        bus_.enqueue_after(1.5, EB_WORLD, Wave{}, eb::Schedule().count(WAVES));

        // What a player would do. The menu's clock goes on while the game's stands still.
        const eb::Schedule menu = eb::Schedule().clock(MENU_CLOCK);
        bus_.enqueue_after(9, INTERFACE, Pause{true}, menu);
        bus_.enqueue_after(12, INTERFACE, Pause{false}, menu);
        bus_.enqueue_after(15, INTERFACE, OpenHud{}, menu);
    }

    // The simulation takes fixed steps, so a frame has none, one or several.
    uint64_t play(int frames_per_second) {
        double owed = 0;
        while (!is_over()) {
            owed += 1.0 / frames_per_second;
            while (owed >= STEP && !is_over()) {
                owed -= STEP;
                step();
            }
            draw();
        }
        say("%d hits dealt %d damage; creeps through: %d", hits_, dealt_, escaped_);
        mix(static_cast<uint64_t>(hits_));
        mix(static_cast<uint64_t>(dealt_));
        return hash_;
    }

private:
    bool is_over() const { return waves_ == WAVES && registry_.view<Creep>().empty(); }

    void step() {
        steps_++;
        if (bus_.time_scale(GAME_CLOCK) != 0) {
            march();
            shoot();
        }
        bus_.update(STEP);
        for (const auto &[target, hit] : for_hash_.read()) {
            mix(target);
            mix(static_cast<uint64_t>(steps_) << 32 | static_cast<uint32_t>(hit.amount));
        }
    }

    // Once a frame. With a reader of its own it sees each hit once, however many steps there were.
    void draw() {
        for (const auto &[target, hit] : for_drawing_.read()) {
            hits_++;
            dealt_ += hit.amount;
        }
    }

    eb_address add_creep(const Creep &creep, eb_address carrier = EB_WORLD) {
        const eb_address address = world_.create(carrier);
        registry_.emplace<Creep>(entity_at(address), creep);
        return address;
    }

    void send_wave() {
        add_creep({"grunt", 40 * ++waves_, 5});
        if (waves_ % 3 == 2) {
            give_armour(add_creep({"knight", 40, 20}));
        } else if (waves_ % 3 == 0) {
            const eb_address wagon = add_creep({"wagon", 50, 10});
            add_creep({"rider", 200, 3}, wagon);
            add_creep({"rider", 200, 3}, wagon);
        }
    }

    // Armour is observers that run before take_damage(): first the plate, and then the ward.
    void give_armour(eb_address knight) {
        const auto plate = [this](Damaged &hit, eb::Context ctx) {
            hit.amount = std::max(hit.amount - 4, 1);
            if (hit.ignites) { // It is soft until it has cooled.
                bus_.mute(ctx.observer());
                bus_.enqueue_after(1, ctx.target(), Cooled{});
            }
        };
        const auto ward = [](Damaged &hit) { hit.amount -= hit.amount / 2; };
        const eb_observer worn = bus_.observe<Damaged>(knight, plate, eb::Options().priority(2));
        bus_.observe<Damaged>(knight, ward, eb::Options().priority(1));
        bus_.observe<Cooled>(knight, [this, worn] { bus_.mute(worn, false); });
    }

    // A despawn now would disturb the view, so it takes its turn in the queue.
    void march() {
        for (auto [entity, creep] : registry_.view<Creep>().each()) {
            if (++creep.position == ROAD) {
                bus_.despawn_later(address_of(entity));
            }
        }
    }

    // Each job has its own towers and its own inbox. Inboxes drain in the order of their creation,
    // so it does not matter which job is first. A real game would use its thread pool.
    void shoot() {
        auto &towers = registry_.storage<Tower>();
        std::array<std::thread, JOBS> jobs;
        for (size_t job = 0; job < JOBS; job++) {
            jobs[job] = std::thread([this, job, &towers] {
                for (size_t i = job; i < towers.size(); i += JOBS) {
                    aim(towers.get(towers.data()[i]), inboxes_[job]);
                }
            });
        }
        for (std::thread &job : jobs) {
            job.join();
        }
    }

    // On a job's thread. It shoots at the first creep in range that rides on nothing.
    void aim(Tower &tower, eb_inbox *inbox) const {
        if (--tower.wait > 0) {
            return;
        }
        const entt::registry &registry = registry_;
        eb_address target = EB_WORLD;
        int furthest = 0;
        for (auto [entity, creep, family] : registry.view<Creep, Family>().each()) {
            if (family.parent == EB_WORLD && std::abs(creep.position - tower.position) <= 30 &&
                creep.position > furthest) {
                target = address_of(entity);
                furthest = creep.position;
            }
        }
        if (target == EB_WORLD) {
            return;
        }
        tower.wait = tower.reload;
        if (tower.kind == Tower::MORTAR) {
            eb::post(inbox, EB_WORLD, Blast{furthest, tower.amount});
        } else {
            eb::post(inbox, target, Damaged{tower.amount, tower.kind == Tower::TORCH});
        }
    }

    void explode(const Blast &blast) {
        victims_.clear();
        splinters_.clear();
        for (auto [entity, creep] : registry_.view<Creep>().each()) {
            const int amount = blast.amount - std::abs(creep.position - blast.position) / 2;
            if (amount > 0) {
                victims_.push_back(address_of(entity));
                splinters_.push_back({amount, false});
            }
        }
        bus_.enqueue_many(victims_.data(), victims_.size(), splinters_.data());
    }

    // A creep's burns, its armour and the hits that wait for it all go with its despawn.
    void take_damage(const Damaged &hit, eb::Context ctx) {
        if (hit.ignites) {
            bus_.enqueue_after(0.5, ctx.target(), Damaged{3, false}, eb::Schedule().count(4));
        }
        int &health = world_.get<Creep>(ctx.target()).health;
        health -= hit.amount;
        if (health <= 0) {
            bus_.despawn(ctx.target());
        }
    }

    // Riders end with their wagon. Each is announced once, while its components are still there.
    void settle(const eb_on_despawn &event) {
        const Creep &creep = world_.get<Creep>(event.entity);
        if (creep.position >= ROAD) {
            escaped_++;
            say("a %s gets through", creep.name);
        } else {
            say("a %s falls at %d", creep.name, creep.position);
            bus_.retain(EB_WORLD, Gold{bus_.retained<Gold>(EB_WORLD)->amount + creep.bounty});
        }
    }

    void open_hud() {
        const auto show = [this](const Gold &gold) { say("the HUD shows %d gold", gold.amount); };
        bus_.observe<Gold>(EB_WORLD, show, eb::Options().owner(INTERFACE).catch_up());
    }

    void pause(const Pause &event) {
        say("the menu %s", event.paused ? "opens" : "closes");
        bus_.set_time_scale(GAME_CLOCK, event.paused ? 0 : 1);
    }

    template <class... Values>
    void say(const char *format, Values... values) const {
        if (narrated_) {
            std::printf("%5.2f  ", steps_ * STEP);
            std::printf(format, values...);
            std::putchar('\n');
        }
    }

    void mix(uint64_t value) { hash_ = (hash_ ^ value) * 0x100000001b3; }

    World world_;
    entt::registry &registry_ = world_.registry;
    eb::Bus &bus_ = world_.bus;
    eb::Reader<Damaged> for_hash_{bus_};
    eb::Reader<Damaged> for_drawing_{bus_};
    std::array<eb_inbox *, JOBS> inboxes_{}; // They end with the bus.
    std::vector<eb_address> victims_;
    std::vector<Damaged> splinters_;
    bool narrated_;
    int steps_ = 0;
    int waves_ = 0;
    int hits_ = 0;
    int dealt_ = 0;
    int escaped_ = 0;
    uint64_t hash_ = 0xcbf29ce484222325;
};

} // namespace

int main() {
    const uint64_t expected = Game(true).play(60);
    for (const int rate : {60, 12, 144}) {
        const uint64_t hash = rate == 60 ? expected : Game(false).play(rate);
        std::printf("%3d frames a second: %016llx\n", rate, static_cast<unsigned long long>(hash));
        if (hash != expected) {
            return EXIT_FAILURE;
        }
    }
}
