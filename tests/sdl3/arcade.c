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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
