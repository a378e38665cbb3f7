// Events that both languages compile, with every sort of field and default that C allows.
#ifndef TESTS_CPP_EVENTS_H
#define TESTS_CPP_EVENTS_H

#include <eventbus/eventbus.h>

EB_BEGIN_C

typedef struct Vector {
    float x, y, z;
} Vector;

typedef struct Box {
    Vector low, high;
} Box;

typedef enum Element { FIRE, ICE } Element;
typedef enum Turn { LEFT = -1, RIGHT = 1 } Turn;

EB_EVENT(Damaged, "game.Damaged", (float, amount), (const char *, source, "unknown"));
EB_EVENT(Paused, "game.Paused");
EB_EVENT(Scalars, "test.Scalars", (bool, flag, true), (char, letter, 'a'), (signed char, i8, -8),
         (short, i16, -16), (int, i32, -32), (long, word, 1), (long long, i64, -64),
         (unsigned char, u8, 8), (unsigned short, u16, 16), (unsigned, u32, 32), (size_t, size),
         (uint64_t, u64, UINT64_MAX), (float, f32, 0.5), (double, f64, 0.25), (wchar_t, wide),
         (long double, longest));
EB_EVENT(Compounds, "test.Compounds", (Vector, at, {1, 2, 3}), (Vector, up, {.y = 1}),
         (Box, bounds, {{0}, {1, 1, 1}}), (Element, element, ICE), (Turn, turn, 1),
         (char *, text, "text"), (char *, nothing, NULL), (void *, pointer, NULL),
         (eb_callback, callback));

typedef struct Contact {
    int hidden[3];
    float depth;
    const char *material;
} Contact;
EB_ADOPT(Contact, "test.Contact", (float, depth, 2), (const char *, material));

typedef Vector Pushed;
typedef Vector Pulled;
EB_ADOPT(Pushed, "test.Pushed", (float, x));
EB_ADOPT(Pulled, "test.Pulled", (float, y, 1));

typedef struct Counted {
    int *drops;
} Counted;
static inline void drop_counted(void *event) {
    ++*((Counted *)event)->drops;
}
EB_ADOPT_OWNING(Counted, NULL, drop_counted, "test.Counted", (int *, drops));

EB_END_C

#endif
