// Plays examples/arcade through SDL's event queue.
#include <support/fixture.h>

#include "game.h"

static game playing;

static void key(SDL_Scancode code, bool down) {
    SDL_Event event = {.key = {down ? SDL_EVENT_KEY_DOWN : SDL_EVENT_KEY_UP, .scancode = code}};
    assert_true(SDL_PushEvent(&event));
}

static void run(int steps) {
    while (steps-- > 0) {
        game_step(&playing);
    }
}

static void tap(SDL_Scancode code) {
    key(code, true);
    key(code, false);
    run(1);
}

// Holds a key until the hero gets to a place on one axis, or for five seconds.
static void walk(const float *position, float goal, SDL_Scancode less, SDL_Scancode more) {
    const SDL_Scancode code = goal < *position ? less : more;
    key(code, true);
    for (int step = 0; step < 300 && SDL_fabsf(*position - goal) > 2; step++) {
        tap(SDL_SCANCODE_SPACE);
    }
    key(code, false);
}

static void walk_to(float x, float y) {
    walk(&playing.hero->x, x, SDL_SCANCODE_LEFT, SDL_SCANCODE_RIGHT);
    walk(&playing.hero->y, y, SDL_SCANCODE_W, SDL_SCANCODE_S);
}

static body *first(kind wanted) {
    for (int i = 0; i < MAX_BODIES; i++) {
        if (playing.bodies[i].kind == wanted) {
            return &playing.bodies[i];
        }
    }
    return NULL;
}

static SDL_Color pixel_at(int x, int y) {
    SDL_Color pixel = {0};
    SDL_Surface *surface = SDL_CreateSurface(WIDTH, HEIGHT, SDL_PIXELFORMAT_XRGB8888);
    SDL_Renderer *renderer = SDL_CreateSoftwareRenderer(surface);
    game_draw(&playing, renderer);
    assert_true(SDL_RenderPresent(renderer));
    assert_true(SDL_ReadSurfacePixel(surface, x, y, &pixel.r, &pixel.g, &pixel.b, NULL));
    SDL_DestroyRenderer(renderer);
    SDL_DestroySurface(surface);
    return pixel;
}

static void the_door_is_shut_until_the_button_is_pressed(void **state) {
    (void)state;
    walk_to(96, 350);
    walk_to(680, 274);
    walk_to(848, 274);
    assert_true(playing.hero->x > 700 && playing.hero->x < first(DOOR)->x);
    assert_false(first(DOOR)->off);
    assert_true(pixel_at(736, 230).r > 200);
}

static void the_level_can_be_won(void **state) {
    (void)state;
    walk_to(96, 436);
    assert_int_equal(playing.collected, 1);
    walk_to(420, 436);
    assert_true(first(DOOR)->off && first(BUTTON)->off);
    walk_to(520, 112);
    walk_to(420, 112);
    walk_to(660, 274);
    walk_to(848, 160);
    assert_int_equal(playing.outcome, PLAYING);
    walk_to(848, 388);
    assert_int_equal(playing.collected, 5);
    assert_int_equal(playing.outcome, WON);
    assert_true(pixel_at(420, 436).g > 200);

    tap(SDL_SCANCODE_R);
    assert_int_equal(playing.outcome, PLAYING);
    assert_int_equal(playing.gems - playing.collected, 5);
    assert_false(first(DOOR)->off);
}

static void a_hit_shields_the_hero_until_a_timer_ends(void **state) {
    (void)state;
    assert_int_equal(eb_emit(playing.bus, playing.hero->entity, Damaged), EB_OK);
    run(71);
    assert_int_equal(eb_emit(playing.bus, playing.hero->entity, Damaged), EB_STOPPED);
    run(1);
    assert_int_equal(eb_emit(playing.bus, playing.hero->entity, Damaged), EB_OK);
    assert_int_equal(playing.hero->health, HERO_HEALTH - 2);
}

static void standing_in_a_turrets_fire_loses(void **state) {
    (void)state;
    walk_to(236, 274);
    run(600);
    assert_int_equal(playing.hero->health, 0);
    assert_int_equal(playing.outcome, LOST);
}

static void a_destroyed_turret_fires_no_more(void **state) {
    (void)state;
    run(80);
    assert_non_null(first(BOLT));
    while (first(TURRET) != NULL) {
        assert_int_equal(eb_emit(playing.bus, first(TURRET)->entity, Damaged), EB_OK);
    }
    run(240);
    assert_null(first(BOLT));
}

static void time_stops_in_the_background_and_escape_quits(void **state) {
    (void)state;
    SDL_PushEvent(&(SDL_Event){.type = SDL_EVENT_WILL_ENTER_BACKGROUND});
    run(80);
    assert_null(first(BOLT));
    assert_false(playing.quit);
    tap(SDL_SCANCODE_ESCAPE);
    assert_true(playing.quit);
}

// All that a player could see of the game, in a number.
static double scenery(void) {
    double sum = playing.collected + eb_time_left(playing.bus, playing.shield);
    for (int i = 0; i < MAX_BODIES; i++) {
        const body *each = &playing.bodies[i];
        sum += each->kind != NOTHING ? (double)each->x + each->y + each->health + each->off : 0;
    }
    return sum;
}

static void a_quick_load_goes_on_as_the_game_did_from_its_save(void **state) {
    (void)state;
    tap(SDL_SCANCODE_F9);
    walk_to(96, 436);
    walk_to(420, 436);
    eb_emit(playing.bus, playing.hero->entity, Damaged);
    assert_non_null(first(BOLT));
    tap(SDL_SCANCODE_F5);
    run(30);
    const double soon = scenery();
    run(170);
    const double later = scenery();
    walk_to(520, 112);
    walk_to(420, 112);
    assert_int_equal(playing.collected, 2);
    for (int again = 0; again < 2; again++) {
        tap(SDL_SCANCODE_F9);
        assert_true(playing.collected == 1 && first(DOOR)->off);
        run(30);
        assert_true(scenery() == soon);
        run(170);
        assert_true(scenery() == later);
        tap(SDL_SCANCODE_R);
    }
}

static const char tape[] = "arcade-test.replay";

static void reopen(void) {
    game_close(&playing);
    assert_true(game_open(&playing, ARCADE_LEVEL));
}

static eb_replay_report replay(void) {
    assert_true(game_replay(&playing, tape));
    while (!playing.quit) {
        tap(SDL_SCANCODE_R); // Live input, which must not count.
    }
    return eb_replay_progress(playing.bus);
}

static void strike_back(Damaged *event, eb_context *ctx) {
    (void)event;
    eb_emit(ctx->bus, ctx->target, Pulse);
}

static void a_replay_reaches_the_same_score_and_a_changed_rule_is_found(void **state) {
    (void)state;
    uint64_t first_hit = 1;
    assert_true(game_record(&playing, tape));
    SDL_PushEvent(&(SDL_Event){.motion = {SDL_EVENT_MOUSE_MOTION, .x = 5}});
    key(SDL_SCANCODE_RIGHT, true);
    run(40);
    key(SDL_SCANCODE_RIGHT, false);
    for (first_hit += 40; run(1), playing.hero->health == HERO_HEALTH;) {
        first_hit++;
    }
    tap(SDL_SCANCODE_F5);
    walk_to(96, 350);
    tap(SDL_SCANCODE_F9);
    walk_to(96, 436);
    tap(SDL_SCANCODE_ESCAPE);
    const double recorded = scenery();
    assert_int_equal(playing.collected, 1);

    reopen();
    const eb_replay_report same = replay();
    assert_true(same.status == EB_OK && same.departed == 0 && same.ended && !same.cut);
    assert_true(playing.collected == 1 && scenery() == recorded);

    reopen();
    eb_observe(playing.bus, playing.hero->entity, Damaged, strike_back, .priority = 2);
    assert_int_equal(replay().departed, first_hit);
    assert_true(SDL_RemovePath(tape));
}

static int setup(void **state) {
    (void)state;
    return SDL_Init(SDL_INIT_EVENTS) && game_open(&playing, ARCADE_LEVEL) ? 0 : -1;
}

static int teardown(void **state) {
    (void)state;
    game_close(&playing);
    SDL_Quit();
    return 0;
}

#define game_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        game_test(the_door_is_shut_until_the_button_is_pressed),
        game_test(the_level_can_be_won),
        game_test(a_hit_shields_the_hero_until_a_timer_ends),
        game_test(standing_in_a_turrets_fire_loses),
        game_test(a_destroyed_turret_fires_no_more),
        game_test(time_stops_in_the_background_and_escape_quits),
        game_test(a_quick_load_goes_on_as_the_game_did_from_its_save),
        game_test(a_replay_reaches_the_same_score_and_a_changed_rule_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
