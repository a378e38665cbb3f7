// The host's hooks about entities may make any call. Each job here is tried with each mischief,
// done in the job's first call of a hook, then in its second, and so on.
#include "world.h"

#include <eventbus/save.h>

enum { ROOT = 1, SOURCE, TARGET, FAR_TARGET };

static struct trial {
    void (*mischief)(void);
    size_t calls_left; // Of the hooks, until the mischief.
    bool deleted[MAX_ENTITIES];
    eb_machine *machine;
    eb_blackboard board;
    eb_buffer saved;
} trial;

static jmp_buf escape;

static void count_call(void) {
    const bool is_due = trial.calls_left == 1;
    trial.calls_left -= trial.calls_left != 0;
    if (is_due) {
        trial.mischief();
    }
}

static bool is_alive(void *user, eb_address entity) {
    (void)user;
    count_call();
    return !trial.deleted[entity];
}

static eb_address parent_of(void *user, eb_address entity) {
    (void)user;
    count_call();
    return trial.deleted[the.parents[entity]] ? EB_WORLD : the.parents[entity];
}

static void free_entity(void *user, eb_address entity) {
    (void)user;
    trial.deleted[entity] = true;
}

// Its row says in `arg` which name it aims at.
static void check(const eb_action_context *ctx) {
    assert_true(eb_wires_playing(ctx->wires));
    assert_non_null(eb_find_action(ctx->wires, "check"));
    assert_false(trial.deleted[ctx->entity]);
    if (ctx->event != NULL) {
        assert_non_null(the.names[ctx->entity]);
        const eb_wire *row = eb_get_wire(ctx->wires, SOURCE, 0);
        assert_non_null(row);
        assert_string_equal(row->target, ctx->arg);
        // A guard's answer is about one entity, whatever that is called afterwards.
        assert_true(row->guard != NULL || strcmp(the.names[ctx->entity], ctx->arg) == 0);
    }
    eb_action_warn(ctx, "it ran");
}

static const eb_wire at_target = {"click", "check", .target = "Target", .arg = "Target"};
static const eb_wire at_root = {"click", "check", .target = "Root", .arg = "Root"};

static void despawn_source(void) {
    eb_despawn(the.bus, SOURCE);
}

static void despawn_target(void) {
    eb_despawn(the.bus, TARGET);
}

static void end_the_level(void) {
    for (eb_address entity = the.last; entity != 0; entity--) {
        eb_despawn(the.bus, entity);
    }
    eb_bus_trim(the.bus);
}

static void clear_entities(void) {
    eb_clear_entities(the.bus);
}

static void remove_rows(void) {
    eb_set_wires(the.wires, SOURCE, NULL, 0);
}

static void replace_rows(void) {
    eb_set_wires(the.wires, SOURCE, &at_root, 1);
}

static void stop_machine(void) {
    eb_set_machine(the.wires, SOURCE, NULL);
}

static void unregister(void) {
    eb_unregister_action(the.wires, "check");
}

static void stop_playing(void) {
    eb_wires_play(the.wires, false);
}

static void add_nearer_target(void) {
    the.names[++the.last] = "Target";
    the.parents[the.last] = SOURCE;
    eb_wires_track(the.wires, the.last);
}

static void emit_click(void) {
    eb_emit(the.bus, SOURCE, eb_on_click);
}

static void rename_target(void) {
    the.names[TARGET] = "Other";
    eb_wires_track(the.wires, TARGET);
}

static void rename_targets_and_click(void) {
    eb_wires_untrack(the.wires, FAR_TARGET);
    rename_target();
    emit_click();
}

static void destroy_bus(void) {
    assert_int_equal(eb_bus_destroy(the.bus), EB_ERR_BUSY);
}

static void jump(void) {
    longjmp(escape, 1);
}

static void click_again(void) {
    const size_t calls_left = trial.calls_left;
    trial.calls_left = 0;
    emit_click();
    trial.calls_left = calls_left;
    emit_click();
}

static void set_rows(void) {
    eb_set_wires(the.wires, SOURCE, &at_target, 1);
}

static void append_row(void) {
    eb_add_wire(the.wires, SOURCE, &at_target);
}

static void remove_row(void) {
    eb_remove_wire(the.wires, SOURCE, 0);
}

static void copy_rows(void) {
    eb_copy_wires(the.wires, SOURCE, ROOT);
}

static void set_key(void) {
    eb_blackboard_set(trial.board, "new", eb_integer(1));
}

static void start_machine(void) {
    eb_set_machine(the.wires, TARGET, trial.machine);
}

static void share_machine(void) {
    eb_set_machine(the.wires, ROOT, eb_machine_of(the.wires, SOURCE));
}

static void track_target(void) {
    eb_wires_track(the.wires, TARGET);
}

static void tick(void) {
    eb_tick_machines(the.wires, 1);
}

static void find_target(void) {
    assert_false(trial.deleted[eb_wires_find(the.wires, SOURCE, "Target")]);
}

static void load(void) {
    eb_load(the.bus, trial.saved.bytes, trial.saved.size, NULL);
}

static void set_stage(fixture *self, eb_wire row) {
    trial = (struct trial){0};
    fixture_open(self, &(eb_bus_desc){&the, .parent_of = parent_of, .is_alive = is_alive,
                                      .free_entity = free_entity});
    assert_true(world_open(self));
    the.open = true;
    assert_ok(eb_register_action(the.wires, &(eb_action){"check", .run = check}));
    spawn("Root", EB_WORLD);
    spawn("Source", ROOT);
    spawn("Target", ROOT);
    spawn("Target", EB_WORLD);
    eb_wires_play(the.wires, true);
    add_row(SOURCE, row);
    const eb_state state = {"Only", .on_enter = {.action = "check"}};
    const eb_state idle = {.name = "Only"};
    trial.machine =
        eb_machine_create(the.wires, &(eb_machine_desc){"idle", "Only", &idle, .state_count = 1});
    assert_ok(
        eb_set_machine(the.wires, SOURCE,
                       eb_machine_create(the.wires, &(eb_machine_desc){"checker", "Only", &state,
                                                                       .state_count = 1})));
    eb_machine_release(eb_machine_of(the.wires, SOURCE));
    trial.board = eb_blackboard_of(the.wires, SOURCE);
    assert_ok(eb_blackboard_fire(trial.board, "old"));
    assert_ok(eb_blackboard_fire(eb_blackboard_of(the.wires, TARGET), "old"));
    assert_int_not_equal(eb_enqueue_after(the.bus, 5, TARGET, eb_on_click).id, 0);
    assert_ok(eb_save(the.bus, eb_buffer_output(&trial.saved), NULL));
}

// A row finds what a search finds, and new entities inherit nothing from those that have gone.
static void check_aftermath(void) {
    eb_wires_play(the.wires, true);
    const eb_action noting = {"check", .run = eb_find_action(the.wires, "note")->run};
    assert_ok(eb_register_action(the.wires, &noting));
    assert_true(strcmp(the.names[TARGET], "Target") == 0 ||
                eb_wires_find(the.wires, EB_WORLD, "Other") == TARGET);
    const eb_wire *row = eb_get_wire(the.wires, SOURCE, 0);
    if (eb_count_wires(the.wires, SOURCE) == 1 && !row->once) {
        char expected[32] = "";
        const eb_address target = eb_wires_find(the.wires, SOURCE, row->target);
        if (target != 0) {
            snprintf(expected, sizeof expected, "%s@%u ", row->arg, (unsigned)target);
        }
        emit_click();
        assert_notes(expected);
    }
    for (int i = 0; i < 6; i++) {
        const eb_address entity = spawn("New", EB_WORLD);
        const eb_blackboard board = eb_blackboard_of(the.wires, entity);
        assert_int_equal(eb_count_wires(the.wires, entity), 0);
        assert_null(eb_machine_of(the.wires, entity));
        assert_false(eb_blackboard_is_fired(board, "old"));
        assert_int_equal(eb_blackboard_get(board, "new").kind, EB_VALUE_NONE);
    }
    trial.saved.size = 0;
    assert_ok(eb_save(the.bus, eb_buffer_output(&trial.saved), NULL));
    eb_buffer_free(&trial.saved);
}

static void run_and_recover(void (*job)(void)) {
    if (setjmp(escape) == 0) {
        job();
    } else {
        eb_bus_recover(the.bus);
    }
}

static void sweep_with(void (*job)(void), eb_wire row, void (*mischief)(void)) {
    for (size_t call = 1;; call++) {
        fixture host;
        set_stage(&host, row);
        trial.mischief = mischief;
        trial.calls_left = call;
        run_and_recover(job);
        const bool was_done = trial.calls_left == 0;
        trial.calls_left = 0;
        check_aftermath();
        fixture_close(&host);
        if (!was_done) {
            assert_true(call > 1);
            return;
        }
    }
}

static void sweep(void **state) {
    static void (*const mischiefs[])(void) = {despawn_source, despawn_target,
                                              end_the_level,  clear_entities,
                                              remove_rows,    replace_rows,
                                              stop_machine,   unregister,
                                              stop_playing,   add_nearer_target,
                                              rename_target,  rename_targets_and_click,
                                              destroy_bus,    jump};
    void (*const *job)(void) = *state;
    eb_wire rows[] = {at_target, at_target, at_target};
    rows[1].once = true;
    rows[2].guard = "open";
    for (size_t i = 0; i < COUNT(rows); i++) {
        for (size_t j = 0; j < COUNT(mischiefs); j++) {
            sweep_with(*job, rows[i], mischiefs[j]);
        }
    }
}

static void add_row_at_the_end(void *status) {
    *(eb_status *)status = eb_add_wire(the.wires, ROOT, &at_root);
}

static void ignore(eb_on_click *event, eb_context *ctx) {
    (void)event, (void)ctx;
}

static void a_row_for_an_entity_that_is_being_removed_is_refused_as_dead(void **state) {
    (void)state;
    eb_status status = EB_OK;
    spawn("Root", EB_WORLD);
    eb_observe(the.bus, ROOT, eb_on_click, ignore, .user = &status, .destroy = add_row_at_the_end);
    assert_ok(eb_despawn(the.bus, ROOT));
    assert_int_equal(status, EB_DEAD);
    assert_int_equal(eb_count_wires(the.wires, ROOT), 0);
}

static void replace_rows_when_warned(void *context, const eb_log_entry *entry) {
    (void)context, (void)entry;
    assert_ok(eb_set_wires(the.wires, ROOT, &(eb_wire){"click", .action = "note"}, 1));
}

static void a_row_with_no_target_stays_skipped_if_the_log_hook_edits_rows(void **state) {
    (void)state;
    fixture host = {
        .bus = eb_bus_create(&(eb_bus_desc){&the, .log = {replace_rows_when_warned, NULL}})};
    assert_true(world_open(&host));
    wire(spawn("Root", EB_WORLD), .action = "note", .arg = "kill", .target = "Enemy");
    click(ROOT);
    assert_notes("");
    click(ROOT);
    assert_notes("@1 ");
    assert_ok(eb_bus_destroy(host.bus));
}

static void forward_line(void *status, const eb_log_entry *entry) {
    (void)entry;
    *(eb_status *)status = eb_enqueue(the.bus, ROOT, eb_on_click);
}

static void the_log_hook_may_use_the_bus_for_the_warning_of_a_load(void **state) {
    (void)state;
    trial = (struct trial){0};
    eb_status status = EB_DEAD;
    fixture host = {.bus = eb_bus_create(&(eb_bus_desc){&the, .is_alive = is_alive,
                                                        .log = {forward_line, &status}})};
    assert_true(world_open(&host));
    assert_ok(eb_blackboard_fire(eb_blackboard_of(the.wires, TARGET), "old"));
    assert_ok(eb_save(the.bus, eb_buffer_output(&trial.saved), NULL));
    trial.deleted[TARGET] = true;
    assert_ok(eb_load(the.bus, trial.saved.bytes, trial.saved.size, NULL));
    assert_ok(status);
    eb_buffer_free(&trial.saved);
    assert_ok(eb_bus_destroy(host.bus));
}

#define job_test(job)                                                                              \
    {                                                                                              \
        "hooks_may_do_anything_in_" #job, sweep, .initial_state = (void (*[])(void)) {             \
            job                                                                                    \
        }                                                                                          \
    }

int run_hooks(void) {
    const struct CMUnitTest tests[] = {
        job_test(emit_click),
        job_test(click_again),
        job_test(set_rows),
        job_test(append_row),
        job_test(remove_row),
        job_test(copy_rows),
        job_test(set_key),
        job_test(start_machine),
        job_test(share_machine),
        job_test(track_target),
        job_test(tick),
        job_test(find_target),
        job_test(load),
        world_test(a_row_for_an_entity_that_is_being_removed_is_refused_as_dead),
        cmocka_unit_test(a_row_with_no_target_stays_skipped_if_the_log_hook_edits_rows),
        cmocka_unit_test(the_log_hook_may_use_the_bus_for_the_warning_of_a_load),
    };
    return cmocka_run_group_tests_name("hooks", tests, NULL, NULL);
}
