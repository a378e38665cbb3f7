// Types with hooks in readers, bulk sends and retained events. A hook may call the bus, or jump
// out.
#include "common.h"

// An event that points into itself, so that a copy of its bytes is no copy of it.
typedef struct Knot {
    const struct Knot *self;
    int value;
} Knot;

static struct {
    eb_bus *bus;
    eb_reader *reader;
    int knots;
    int countdown; // The hook call that brings this to zero does the mischief.
    void (*mischief)(void);
    jmp_buf escape;
} scene;

static void tick(void) {
    if (--scene.countdown == 0) {
        scene.mischief();
    }
}

static bool copy_knot(void *to, const void *from) {
    tick();
    const Knot *source = from;
    assert_ptr_equal(source->self, source);
    *(Knot *)to = (Knot){to, source->value};
    scene.knots++;
    return true;
}

static void move_knot(void *to, void *from) {
    copy_knot(to, from);
}

static void drop_knot(void *event) {
    assert_ptr_equal(((Knot *)event)->self, event);
    ((Knot *)event)->self = NULL;
    scene.knots--;
    tick();
}

static const eb_type knot_type = {.name = "test.Knot",
                                  .size = sizeof(Knot),
                                  .alignment = _Alignof(Knot),
                                  .copy = copy_knot,
                                  .move = move_knot,
                                  .drop = drop_knot};

static void check_knot(void *event, eb_context *ctx) {
    (void)ctx;
    assert_ptr_equal(((Knot *)event)->self, event);
}

static size_t read_knots(void) {
    size_t count = 0;
    const Knot *knots =
        scene.reader != NULL ? eb_read_raw(scene.reader, &knot_type, &count, NULL) : NULL;
    for (size_t i = 0; i < count; i++) {
        assert_ptr_equal(knots[i].self, &knots[i]);
    }
    return count;
}

static size_t use_every_call(void) {
    static const Knot knots[] = {{&knots[0], 1}, {&knots[1], 2}};
    static const eb_address targets[] = {1, 2};
    size_t read = 0;
    for (int round = 0; round < 2; round++) {
        eb_enqueue_many_raw(scene.bus, targets, 2, &knot_type, knots);
        eb_retain_raw(scene.bus, 1, &knot_type, &knots[0]);
        eb_observe_raw(scene.bus, round == 0 ? 1 : EB_ANY, &knot_type, check_knot,
                       &(eb_observer_options){.catch_up = true});
        eb_dispatch_queued(scene.bus);
        read += read_knots();
    }
    return read;
}

static void destroy_reader(void) {
    eb_reader *reader = scene.reader;
    scene.reader = NULL;
    eb_reader_destroy(reader);
}

static void use_and_recover(void) {
    if (setjmp(scene.escape) == 0) {
        const size_t read = use_every_call();
        assert_true(scene.countdown <= 0 || read == 6);
    } else {
        eb_bus_recover(scene.bus);
    }
}

// Has the first hook call do the mischief, then the second, and so on. Nothing may leak.
static void at_every_hook(void (*mischief)(void)) {
    for (int call = 1, left = 0; left <= 0; call++) {
        fixture host;
        fixture_open(&host, NULL);
        scene.bus = host.bus;
        scene.reader = eb_reader_create_raw(host.bus, &knot_type);
        scene.countdown = call;
        scene.mischief = mischief;
        use_and_recover();
        left = scene.countdown;
        scene.countdown = 0;
        destroy_reader();
        fixture_close(&host);
        assert_int_equal(scene.knots, 0);
        assert_true(left <= 0 || call > 30);
    }
}

static void jump_out(void) {
    longjmp(scene.escape, 1);
}

static void use_again(void) {
    use_every_call();
}

static void clear_and_trim(void) {
    eb_despawn(scene.bus, 1);
    eb_bus_clear(scene.bus);
    eb_bus_trim(scene.bus);
}

static void forget_knots(void) {
    eb_forget_type(scene.bus, "test.Knot");
}

static void a_hook_may_jump_out(eb_bus *bus) {
    (void)bus;
    at_every_hook(jump_out);
}

static void a_hook_may_call_the_bus(eb_bus *bus) {
    (void)bus;
    at_every_hook(use_again);
    at_every_hook(destroy_reader);
    at_every_hook(clear_and_trim);
    at_every_hook(forget_knots);
}

static void a_read_drops_what_the_last_one_gave(eb_bus *bus) {
    eb_reader *reader = eb_reader_create(bus, Parcel);
    eb_emit(bus, 1, Parcel, "a");
    eb_emit(bus, 1, Parcel, "b");
    note_parcels(reader);
    assert_int_equal(stage.parcels, 2);
    stage.out_of_parcels = true;
    eb_emit(bus, 1, Parcel, "lost");
    assert_complaint(EB_ERR_MEMORY, "a reader's event");
    note_parcels(reader);
    assert_int_equal(stage.parcels, 0);
    assert_int_equal(eb_reader_dropped(reader), 1);
    assert_journal("a b");
    eb_reader_destroy(reader);
}

static void a_type_that_cannot_be_copied_is_refused(eb_bus *bus) {
    eb_type owning = knot_type;
    owning.copy = NULL;
    assert_null(eb_reader_create_raw(bus, &owning));
    assert_complaint(EB_ERR_ARGUMENT, "no copy hook");
    assert_refused(eb_retain_raw(bus, 1, &owning, &(Knot){0}), EB_ERR_ARGUMENT, "no copy hook");
}

static const stage_case cases[] = {
    stage_test(a_hook_may_jump_out),
    stage_test(a_hook_may_call_the_bus),
    stage_test(a_read_drops_what_the_last_one_gave),
    stage_test(a_type_that_cannot_be_copied_is_refused),
};

STAGE_SUITE(hooks, cases, .paths = STAGE_WARM);
