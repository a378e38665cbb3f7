// The actions and conditions that every host gets. They reach it through its property hooks.
#include "wires/runtime.h"

#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static bool check(const eb_action_context *ctx, const char *path, eb_status status) {
    if (status < 0) {
        eb_action_warn(ctx, "cannot set %s: %s", path,
                       status == EB_ERR_NOT_FOUND  ? "the target has no such component or field"
                       : status == EB_ERR_ARGUMENT ? "the value does not fit there"
                                                   : eb_status_name(status));
    }
    return status == EB_OK;
}

static bool set(const eb_action_context *ctx, const char *path, eb_value value) {
    return check(ctx, path, eb_set_property(ctx->wires, ctx->entity, path, value));
}

static eb_value get(const eb_action_context *ctx, const char *path) {
    eb_value value;
    eb_get_property(ctx->wires, ctx->entity, path, &value);
    return value;
}

static bool is_text(eb_value value, const char *text) {
    return value.kind == EB_VALUE_STRING && strcmp(value.string, text) == 0;
}

// A path that is built a step at a time. It has room for the longest that set_page() builds.
typedef struct path {
    char text[80];
    size_t length;
} path;

static void append(path *self, const char *text) {
    memcpy(self->text + self->length, text, strlen(text) + 1);
    self->length += strlen(text);
}

static void append_index(path *self, uint32_t index) {
    char digits[12] = "";
    char *first = digits + sizeof digits - 1;
    do {
        *--first = (char)('0' + index % 10);
        index /= 10;
    } while (index != 0);
    append(self, first);
}

// Looks in the array at `list` for an item whose `field` is `text`, and moves `list` to that item.
static bool seek(eb_wires *wires, eb_address entity, path *list, const char *field,
                 const char *text) {
    for (uint32_t i = 0; i < UINT32_MAX; i++) {
        path item = *list;
        append_index(&item, i);
        append(&item, field);
        eb_value value;
        if (eb_get_property(wires, entity, item.text, &value) != EB_OK) {
            break;
        }
        if (is_text(value, text)) {
            append_index(list, i);
            return true;
        }
    }
    return false;
}

static eb_address parent_of(const eb_wires *wires, eb_address entity) {
    const uint32_t node = eb_node_find(wires, entity);
    const uint32_t parent = node != 0 ? eb_node_at(wires, node)->parent : 0;
    return parent != 0 ? eb_node_at(wires, parent)->slot.key : 0;
}

static void set_page(const eb_action_context *ctx) {
    const char *name = ctx->params[0].string;
    const char *page = ctx->params[1].string;
    path controller = {.length = 0};
    append(&controller, "UIController.controllers.");
    eb_address entity = ctx->entity;
    while (entity != 0 && !seek(ctx->wires, entity, &controller, ".name", name)) {
        entity = parent_of(ctx->wires, entity);
    }
    path pages = controller;
    append(&pages, ".pages.");
    if (entity == 0) {
        eb_action_warn(ctx, "there is no controller \"%s\" on the target or above it", name);
    } else if (!seek(ctx->wires, entity, &pages, "", page)) {
        eb_action_warn(ctx, "controller \"%s\" has no page \"%s\"", name, page);
    } else {
        append(&controller, ".current");
        check(ctx, controller.text,
              eb_set_property(ctx->wires, entity, controller.text, ctx->params[1]));
    }
}

static void set_visible(const eb_action_context *ctx) {
    set(ctx, "UINode.display", eb_integer(!eb_is_truthy(ctx->params[0])));
}

static void refuse_json(const eb_action_context *ctx, const char *who) {
    eb_action_warn(ctx, "cannot set %s: %s no object or array; to store it as text, quote it",
                   ctx->params[0].string, who);
}

static void set_property(const eb_action_context *ctx) {
    const char *where = ctx->params[0].string;
    const eb_value value = ctx->params[1];
    if (value.kind != EB_VALUE_JSON) {
        set(ctx, where, value);
    } else if (ctx->wires->desc.set_json == NULL) {
        refuse_json(ctx, "the host has no `set_json` hook, and so takes");
    } else {
        const eb_status status = eb_set_property(ctx->wires, ctx->entity, where, value);
        if (status == EB_ERR_FORMAT) {
            set(ctx, where, eb_string(value.string)); // Text such as "[1st place]".
        } else {
            check(ctx, where, status);
        }
    }
}

static void set_key(const eb_action_context *ctx) {
    if (ctx->params[1].kind == EB_VALUE_JSON) {
        refuse_json(ctx, "a blackboard holds");
    } else {
        eb_blackboard_set(ctx->blackboard, ctx->params[0].string, ctx->params[1]);
    }
}

static void fire(const eb_action_context *ctx) {
    eb_blackboard_fire(ctx->blackboard, ctx->params[0].string);
}

static void play_timeline(const eb_action_context *ctx) {
    set(ctx, "TimelinePlayer.playing", eb_bool(true));
}

static void pause_timeline(const eb_action_context *ctx) {
    set(ctx, "TimelinePlayer.playing", eb_bool(false));
}

static void start_clip(const eb_action_context *ctx, bool rewind) {
    const eb_value clip = ctx->params[0];
    const bool changes =
        eb_is_truthy(clip) && !is_text(get(ctx, "SpriteAnimator.clip"), clip.string);
    if (changes && !set(ctx, "SpriteAnimator.clip", clip)) {
        return;
    }
    if (changes || rewind) {
        set(ctx, "SpriteAnimator.currentFrame", eb_integer(0));
        set(ctx, "SpriteAnimator.frameTimer", eb_integer(0));
        set(ctx, "SpriteAnimator.finished", eb_bool(false));
    }
    set(ctx, "SpriteAnimator.playing", eb_bool(true));
}

static void play_clip(const eb_action_context *ctx) {
    start_clip(ctx, false);
}

static void restart_clip(const eb_action_context *ctx) {
    start_clip(ctx, true);
}

static void stop_clip(const eb_action_context *ctx) {
    set(ctx, "SpriteAnimator.playing", eb_bool(false));
}

static bool timeline_finished(const eb_action_context *ctx) {
    return eb_is_truthy(get(ctx, "TimelinePlayer.finished")) &&
           !eb_is_truthy(get(ctx, "TimelinePlayer.playing"));
}

static bool clip_finished(const eb_action_context *ctx) {
    return eb_is_truthy(get(ctx, "SpriteAnimator.finished")) &&
           !eb_is_truthy(get(ctx, "SpriteAnimator.playing"));
}

// clang-format off
#define NAME(text) {.name = (text), .required = true, .trimmed = true}
#define VALUE {.name = "value", .type = EB_PARAM_VALUE, .required = true, .takes_json = true}
#define TAKES(list) .params = (list), .param_count = COUNT(list)

static const eb_param page[] = {NAME("controller"), NAME("page")};
static const eb_param visible[] = {{.name = "visible", .type = EB_PARAM_BOOL}};
static const eb_param property[] = {NAME("path"), VALUE};
static const eb_param key[] = {NAME("key"), VALUE};
static const eb_param trigger[] = {NAME("trigger")};
static const eb_param clip[] = {{.name = "clip", .trimmed = true}};

static const eb_action actions[] = {
    {"ui.setPage", "Turns the nearest controller of a name to one of its pages.",
     .run = set_page, TAKES(page)},
    {"ui.setVisible", "Shows or hides the target and all below it.",
     .run = set_visible, TAKES(visible)},
    {"property.set", "Writes one field of one of the target's components.",
     .run = set_property, TAKES(property), .separator = '='},
    {"blackboard.set", "Stores a value on the target's blackboard.",
     .run = set_key, TAKES(key), .separator = '='},
    {"fsm.fire", "Leaves a trigger for the next tick of the target's state machine.",
     .run = fire, TAKES(trigger)},
    {"timeline.play", "Starts or resumes the target's timeline.", .run = play_timeline},
    {"timeline.pause", "Halts the target's timeline where it is.", .run = pause_timeline},
    {"spriteAnim.play", "Plays a clip, from its start only if it is a new one.",
     .run = play_clip, TAKES(clip)},
    {"spriteAnim.restart", "Plays a clip from its start.", .run = restart_clip, TAKES(clip)},
    {"spriteAnim.stop", "Halts the target's clip where it is.", .run = stop_clip, TAKES(clip)},
};

static const eb_condition conditions[] = {
    {"timeline.finished", "The target's timeline has run to its end.", .test = timeline_finished},
    {"spriteAnim.finished", "The target's clip has run to its end.", .test = clip_finished},
};
// clang-format on

bool eb_register_builtins(eb_wires *wires) {
    bool done = true;
    for (size_t i = 0; done && i < COUNT(actions); i++) {
        done = eb_register_action(wires, &actions[i]) == EB_OK;
    }
    for (size_t i = 0; done && i < COUNT(conditions); i++) {
        done = eb_register_condition(wires, &conditions[i]) == EB_OK;
    }
    return done;
}
