// Recording and replaying. A recording waits in memory until the script takes it, so that no script
// runs inside the bus's output.
#include "events.h"

#include <eventbus/replay.h>

// Its id is zero once the bus has stopped writing.
static void remove_recording(eb_lua_hook *hook) {
    eb_lua_link *link = hook->subject;
    if (hook->id != 0) {
        eb_record_stop(hook->bus);
    }
    eb_buffer_free(&link->recorded);
    link->recording = NULL;
    eb_lua_free_hook(hook);
}

// Its hook holds the bytes.
static void remove_replay(eb_lua_hook *hook) {
    eb_replay_stop(hook->bus);
    ((eb_lua_link *)hook->subject)->replay = NULL;
    eb_lua_free_hook(hook);
}

static const eb_lua_kind recording_kind = {remove_recording};
static const eb_lua_kind replay_kind = {remove_replay};

static int record(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    const size_t count = lua_rawlen(L, 2);
    const char **names = (const char **)lua_newuserdatauv(L, count * sizeof *names, 0);
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, 2, (int)i + 1);
        names[i] = eb_lua_check_type(L, lua_gettop(L)).name;
    }
    if (link->recording != NULL) {
        eb_lua_raise(L, "record: the bus is recording already");
    }
    eb_lua_hook *hook = eb_lua_new_hook(L, link, &recording_kind, EB_WORLD, "", 0);
    hook->subject = link;
    link->recording = hook;
    link->calls++;
    const eb_status status =
        eb_record_start(link->bus, eb_buffer_output(&link->recorded),
                        &(eb_record_desc){.inputs = names, .input_count = count});
    link->calls--;
    hook->id = status == EB_OK;
    if (status != EB_OK) {
        remove_recording(hook);
        eb_lua_raise_unsaved(L, link, status, "record");
    }
    return 0;
}

static eb_lua_link *check_recording(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    if (link->recording == NULL) {
        eb_lua_raise(L, "no script has started a recording");
    }
    return link;
}

// The bytes are copied first, since pushing a string may run a finalizer before it reads them.
static int take_recording(lua_State *L) {
    eb_lua_text text = {.size = check_recording(L)->recorded.size};
    eb_buffer *recorded = NULL;
    while (recorded == NULL || text.size > text.room) {
        eb_lua_needs_room(L, &text);
        recorded = &check_recording(L)->recorded;
        eb_lua_add_text(&text, recorded->size != 0 ? recorded->bytes : "", recorded->size);
    }
    recorded->size = 0;
    lua_pushlstring(L, text.bytes, text.size);
    return 1;
}

static int stop_recording(lua_State *L) {
    eb_lua_link *link = check_recording(L);
    const eb_status status = eb_record_stop(link->bus);
    link->recording->id = 0;
    take_recording(L);
    remove_recording(check_recording(L)->recording);
    eb_lua_check_status(L, status, "the recording");
    return 1;
}

static int replay(lua_State *L) {
    static const eb_lua_option known[] = {{"skip_unknown", LUA_TBOOLEAN}, {0}};
    eb_lua_link *link = eb_lua_check_link(L, 1);
    size_t size = 0;
    const char *bytes = luaL_checklstring(L, 2, &size);
    const eb_replay_desc desc = {.skip_unknown =
                                     lua_toboolean(L, eb_lua_push_options(L, 3, known))};
    eb_lua_bind_all(L, link);
    if (link->replay != NULL) {
        remove_replay(link->replay);
    }
    eb_lua_hook *hook = eb_lua_new_hook(L, link, &replay_kind, EB_WORLD, "", 2);
    hook->subject = link;
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const eb_status status = eb_replay_start(catcher.bus, bytes, size, &desc);
    link->replay = eb_lua_commit_hook(hook, status == EB_OK) != 0 ? hook : NULL;
    eb_lua_leave(link, &catcher);
    return eb_lua_push_loaded(L, status, "replay");
}

static int replay_next(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    double seconds = 0;
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    const bool more = eb_replay_next(catcher.bus, &seconds);
    const eb_status status = eb_replay_progress(catcher.bus).status;
    eb_lua_leave(link, &catcher);
    eb_lua_check_status(L, status, "the replay");
    eb_lua_push_value(L, (eb_value){more ? EB_VALUE_NUMBER : EB_VALUE_NONE, .number = seconds});
    return 1;
}

static int stop_replay(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const eb_replay_report report = eb_replay_progress(eb_lua_bus(L, link));
    if (link->replay != NULL) {
        remove_replay(link->replay);
    }
    eb_lua_push_natural(L, report.frames);
    eb_lua_push_entity(L, report.departed);
    return 2;
}

static int mark_input(lua_State *L) {
    eb_lua_link *link = eb_lua_check_link(L, 1);
    eb_lua_catcher catcher;
    eb_lua_enter(L, link, &catcher);
    eb_mark_input(catcher.bus);
    eb_lua_leave(link, &catcher);
    return 0;
}

static int hash_frames(lua_State *L) {
    const eb_lua_link *link = eb_lua_check_link(L, 1);
    const bool hashed = eb_lua_check_boolean(L, 2);
    eb_lua_check_status(L, eb_hash_frames(eb_lua_bus(L, link), hashed), "hash_frames");
    return 0;
}

static int frame_hash(lua_State *L) {
    eb_lua_push_natural(L, eb_frame_hash(eb_lua_bus(L, eb_lua_check_link(L, 1))));
    return 1;
}

const luaL_Reg eb_lua_replay_methods[] = {
    {"record", record},
    {"take_recording", take_recording},
    {"stop_recording", stop_recording},
    {"replay", replay},
    {"replay_next", replay_next},
    {"stop_replay", stop_replay},
    {"mark_input", mark_input},
    {"hash_frames", hash_frames},
    {"frame_hash", frame_hash},
    {0},
};
