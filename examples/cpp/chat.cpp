// C++: events that own memory, listeners that end with their object, and an exception.
#include <eventbus/eventbus.hpp>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct Chat {
    std::string text;
};
EB_CPP_EVENT(Chat, "game.Chat");

struct Item {
    std::string name;
};

struct Gift {
    std::unique_ptr<Item> item;
};
EB_CPP_EVENT(Gift, "game.Gift");

// Its handlers capture `this`, so its subscriptions are members and end with it.
class Player {
public:
    Player(eb::Bus &bus, eb_address id, const char *name)
        : name_(name), chat_(bus.on<Chat>([this](const Chat &chat) { read(chat); })),
          gifts_(bus.on<Gift>(id, [this](Gift &gift) { take(std::move(gift.item)); })) {}
    Player(const Player &) = delete;

private:
    void read(const Chat &chat) const { std::printf("%s reads: %s\n", name_, chat.text.c_str()); }

    void take(std::unique_ptr<Item> item) {
        std::printf("%s takes the %s\n", name_, item->name.c_str());
        bag_.push_back(std::move(item));
    }

    const char *name_;
    std::vector<std::unique_ptr<Item>> bag_;
    eb::Subscription chat_;
    eb::Subscription gifts_;
};

static void moderate(const Chat &chat) {
    if (chat.text.find("cheap gold") != std::string::npos) {
        throw std::invalid_argument("no advertising");
    }
}

int main() {
    enum : eb_address { KNIGHT = 1, MAGE };
    eb::Bus bus;
    const eb::Subscription filter = bus.on<Chat>(moderate, eb::Options().priority(1));
    Player knight(bus, KNIGHT, "knight");
    {
        Player mage(bus, MAGE, "mage");
        bus.emit(Chat{"the gate is open"});
        bus.enqueue(KNIGHT, Gift{std::make_unique<Item>(Item{"lantern"})});
        bus.enqueue_after(2, EB_WORLD, Chat{"the mage has left"});
    }
    try {
        bus.emit(Chat{"buy cheap gold"});
    } catch (const std::invalid_argument &refusal) {
        std::printf("refused: %s\n", refusal.what());
    }
    bus.update(2);
}
