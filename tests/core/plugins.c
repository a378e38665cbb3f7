// A plugin that is really loaded, unloaded and loaded again.
#include "plugin/plugin.h"
#include "support/stage.h"

#ifdef _WIN32
#include <windows.h>
#define load_library LoadLibraryA
#define find_symbol GetProcAddress
#define free_library FreeLibrary
#define is_loaded(path) (GetModuleHandleA(path) != NULL)
#else
#include <dlfcn.h>
#define load_library(path) dlopen(path, RTLD_NOW | RTLD_LOCAL)
#define find_symbol dlsym
#define free_library dlclose
#define is_loaded(path) (dlopen(path, RTLD_NOW | RTLD_NOLOAD) != NULL)
#endif

typedef struct module {
    const char *path;
    void *library;
    const plugin_api *api;
} module;

static int drops;

static module load(const char *path) {
    module self = {path, load_library(path), NULL};
    assert_non_null(self.library);
    self.api = (const plugin_api *)(uintptr_t)find_symbol(self.library, "plugin"); // NOLINT(perf*)
    assert_non_null(self.api);
    return self;
}

static void unload(const module *self) {
    free_library(self->library);
    assert_false(is_loaded(self->path));
}

static void retire(eb_bus *bus, const module *self) {
    eb_drop_owned(bus, PLUGIN_OWNER);
    assert_ok(eb_forget_type(bus, "plugin.Secret"));
    unload(self);
}

static void hear_greeting(Greeting *event, eb_context *ctx) {
    (void)ctx;
    note("%s", event->text);
}

// The plugin is the first to use the greeting. The host vouches for the type that has hooks.
static module start(eb_bus *bus, eb_inbox *inbox, const char *path) {
    const module self = load(path);
    drops = 0;
    eb_declare(bus, eb_type_of(Token));
    self.api->start(bus, inbox, &drops);
    eb_stop_observing(bus, 1, Greeting, hear_greeting);
    eb_observe(bus, 1, Greeting, hear_greeting);
    return self;
}

static void a_host_and_a_plugin_share_types_by_name(eb_bus *bus) {
    const module plugin = start(bus, eb_inbox_create(bus, 1024), ORIGINAL_PLUGIN);
    eb_observe(bus, 2, Greeting, hear_greeting);
    eb_emit(bus, 2, Greeting);
    assert_ok(plugin.api->whisper(bus));
    assert_journal("answered original");
    eb_update(bus, 1);
    assert_journal("watched original original queued original posted original timed");
    retire(bus, &plugin);
}

static void the_bus_touches_nothing_of_a_plugin_that_has_gone(eb_bus *bus) {
    const module plugin = start(bus, eb_inbox_create(bus, 1024), ORIGINAL_PLUGIN);
    const eb_type *secret = eb_find_type(bus, "plugin.Secret");
    retire(bus, &plugin);
    assert_ok(eb_update(bus, 1));
    assert_journal("queued posted timed");
    assert_int_equal(drops, 2);
    assert_false(eb_has_observers(bus, 2, Greeting));
    assert_string_equal(secret->fields[0].name, "text");
    assert_string_equal(eb_field_get(secret->fields, secret->defaults).string, "original");
    const eb_type *greeting = eb_find_type(bus, "shared.Greeting");
    eb_emit_raw(bus, 1, greeting, greeting->defaults);
    assert_journal("hello");
}

static void a_plugin_may_come_back_with_another_layout(eb_bus *bus) {
    eb_inbox *inbox = eb_inbox_create(bus, 4096);
    eb_observe_name(bus, EB_WORLD, "plugin.Secret", hear_raw, &(eb_observer_options){.user = "a"});
    for (int round = 0; round < 4; round++) {
        const module plugin = start(bus, inbox, round % 2 ? REVISED_PLUGIN : ORIGINAL_PLUGIN);
        assert_ok(plugin.api->whisper(bus));
        assert_journal(round % 2 ? "a:plugin.Secret revised" : "a:plugin.Secret original");
        retire(bus, &plugin);
    }
}

static void two_layouts_cannot_be_loaded_at_once(eb_bus *bus) {
    const module original = start(bus, eb_inbox_create(bus, 1024), ORIGINAL_PLUGIN);
    const module revised = load(REVISED_PLUGIN);
    assert_refused(revised.api->whisper(bus), EB_ERR_LAYOUT, "plugin.Secret");
    unload(&revised);
    retire(bus, &original);
}

static void count_letter(void *event, eb_context *ctx) {
    *(int *)ctx->user += *((Letter *)event)->copies > 0;
}

static void hear_letters(eb_bus *bus, int *heard) {
    eb_observe_name(bus, EB_WORLD, "shared.Letter", count_letter,
                    &(eb_observer_options){.user = heard});
}

// In a plot, `h` is the host's sending, and `a` and `b` are the plugins'. A capital declares the
// type, and `1` and `2` unload a plugin. Every letter must arrive, or none if the hooks all went.
static void play_plot(const char *plot, bool arrive) {
    fixture host;
    fixture_open(&host, NULL);
    eb_inbox *inbox = eb_inbox_create(host.bus, 1024);
    const module plugins[] = {load(ORIGINAL_PLUGIN), load(REVISED_PLUGIN)};
    int copies = 0;
    int sent = 0;
    int heard = 0;
    hear_letters(host.bus, &heard);
    for (const char *step = plot; *step != '\0'; step++) {
        const module *plugin = &plugins[strchr("bB2", *step) != NULL];
        if (*step == '1' || *step == '2') {
            assert_ok(plugin->api->unload(host.bus));
            unload(plugin);
        } else if (*step < 'a') {
            assert_non_null(
                eb_declare(host.bus, *step == 'H' ? eb_type_of(Letter) : plugin->api->letter));
        } else {
            sent += (*step == 'h' ? send_letters : plugin->api->send_letters)(host.bus, inbox,
                                                                              &(Letter){&copies});
        }
    }
    eb_update(host.bus, 1);
    fixture_close(&host);
    if (heard != (arrive ? sent : 0) || copies != 0 || host.logged != 0) {
        fail_msg("%s: %d of %d arrived, and %d copies are left\n%s", plot, heard, sent, copies,
                 host.log);
    }
}

// Plays each order of the steps from `first` on, up to the unloading.
static void play_every_order(char *plot, size_t first, bool arrive) {
    const size_t end = strcspn(plot, "12");
    if (first == end) {
        play_plot(plot, arrive);
    }
    for (size_t i = first; i < end; i++) {
        const char step = plot[i];
        plot[i] = plot[first];
        plot[first] = step;
        play_every_order(plot, first + 1, arrive);
        plot[first] = plot[i];
        plot[i] = step;
    }
}

static void letters_outlast_their_plugin_whoever_declared_them_first(eb_bus *bus) {
    (void)bus;
    char plots[][12] = {"Ha12h", "HAa12h", "ha12", "hAa12", "HABa21h", "AaB1bH2", "Aab1H2"};
    for (size_t i = 0; i < sizeof plots / sizeof plots[0]; i++) {
        play_every_order(plots[i], 0, true);
    }
}

static void letters_go_with_the_last_module_that_has_their_hooks(eb_bus *bus) {
    (void)bus;
    char plots[][12] = {"a12", "Aa12", "ab12", "Aab21"};
    for (size_t i = 0; i < sizeof plots / sizeof plots[0]; i++) {
        play_every_order(plots[i], 0, false);
    }
}

static void unload_meanwhile(void *event, eb_context *ctx) {
    (void)event;
    note("%s", eb_status_name(((const module *)ctx->user)->api->unload(ctx->bus)));
}

static void a_plugin_must_wait_for_a_delivery_that_needs_its_hooks(eb_bus *bus) {
    module plugin = load(ORIGINAL_PLUGIN);
    int copies = 0;
    eb_observe_name(bus, 1, "shared.Letter", unload_meanwhile,
                    &(eb_observer_options){.user = &plugin});
    eb_enqueue_raw(bus, 1, plugin.api->letter, &(Letter){&copies});
    eb_dispatch_queued(bus);
    assert_journal("EB_DEFERRED");
    assert_int_equal(copies, 0);
    unload(&plugin);
}

static const stage_case tests[] = {
    stage_test(a_host_and_a_plugin_share_types_by_name),
    stage_test(the_bus_touches_nothing_of_a_plugin_that_has_gone),
    stage_test(a_plugin_may_come_back_with_another_layout),
    stage_test(two_layouts_cannot_be_loaded_at_once),
    stage_test(letters_outlast_their_plugin_whoever_declared_them_first),
    stage_test(letters_go_with_the_last_module_that_has_their_hooks),
    stage_test(a_plugin_must_wait_for_a_delivery_that_needs_its_hooks),
};

STAGE_SUITE(plugins, tests, NULL, STAGE_ALL);
