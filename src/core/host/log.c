#include "core/bus.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { CAUSE_SIZE = 768, NAME_SIZE = 256, LINE_SIZE = CAUSE_SIZE + NAME_SIZE + 64 };

const char *eb_status_name(eb_status status) {
#define NAME(status) [EB_DEAD - (status)] = #status
    static const char *const names[] = {
        NAME(EB_OK),           NAME(EB_STOPPED),       NAME(EB_DEFERRED),   NAME(EB_DEAD),
        NAME(EB_ERR_ARGUMENT), NAME(EB_ERR_MEMORY),    NAME(EB_ERR_LAYOUT), NAME(EB_ERR_DUPLICATE),
        NAME(EB_ERR_DEPTH),    NAME(EB_ERR_CYCLE),     NAME(EB_ERR_BUSY),   NAME(EB_ERR_FULL),
        NAME(EB_ERR_LIMIT),    NAME(EB_ERR_NOT_FOUND), NAME(EB_ERR_FORMAT), NAME(EB_ERR_IO),
        NAME(EB_ERR_CLOSED),
    };
#undef NAME
    return status >= EB_ERR_CLOSED && status <= EB_DEAD ? names[EB_DEAD - status]
                                                        : "unknown status";
}

// How many times this line has come, as far as the log remembers.
static uint64_t count_line(eb_log_state *state, const char *line) {
    const uint64_t hash = eb_hash_text(0, line);
    for (size_t i = 0; i < EB_RECENT_LINES; i++) {
        if (state->recent[i].hash == hash) {
            return ++state->recent[i].count;
        }
    }
    const size_t oldest = state->next++ % EB_RECENT_LINES;
    state->recent[oldest].hash = hash;
    state->recent[oldest].count = 1;
    return 1;
}

// A repeated line is printed again at its 100th time, its 10,000th, and so on.
static void write_stderr(void *context, const eb_log_entry *entry) {
    const uint64_t count = context != NULL ? count_line(context, entry->message) : 1;
    const char *level = entry->status < 0 ? "error" : "warning";
    uint64_t rest = count;
    while (rest != 0 && rest % 100 == 0) {
        rest /= 100;
    }
    if (count == 1) {
        fprintf(stderr, "eventbus: %s: %s\n", level, entry->message);
    } else if (rest == 1) {
        fprintf(stderr, "eventbus: %s: %s [%" PRIu64 " times]\n", level, entry->message, count);
    }
}

eb_logger eb_stderr_logger(eb_log_state *state) {
    return (eb_logger){write_stderr, state};
}

bool eb_log_mute(eb_bus *bus, bool muted) {
    const bool was = bus->log.muted;
    bus->log.muted = muted;
    return was;
}

void eb_log_to(eb_logger logger, eb_status status, const char *message) {
    logger = logger.write != NULL ? logger : eb_stderr_logger(NULL);
    logger.write(logger.context, &(eb_log_entry){.status = status, .message = message});
}

// Copies text so that it stays on one line and cannot drive a terminal.
static void escape(char *to, size_t size, const char *text) {
    size_t used = 0;
    for (; *text != '\0' && used + sizeof "\\x00..." < size; text++) {
        const unsigned char byte = (unsigned char)*text;
        if (byte < ' ' || byte == 0x7f) {
            used += (size_t)snprintf(to + used, size - used, "\\x%02x", byte);
        } else {
            to[used++] = *text;
        }
    }
    // A cut must not leave half a UTF-8 character.
    for (const char *at = text; used != 0 && (*at & 0xc0) == 0x80; at--) {
        used--;
    }
    snprintf(to + used, size - used, "%s", *text != '\0' ? "..." : "");
}

static void compose(char *line, const char *text, const char *event, eb_address address) {
    char cause[CAUSE_SIZE];
    char name[NAME_SIZE];
    char place[32];
    escape(cause, sizeof cause, text);
    escape(name, sizeof name, event != NULL ? event : "");
    if (!eb_is_entity(address)) {
        snprintf(place, sizeof place, "%s", address == EB_WORLD ? "EB_WORLD" : "EB_ANY");
    } else {
        snprintf(place, sizeof place, "address %" PRIu64, address);
    }
    if (event != NULL) {
        snprintf(line, LINE_SIZE, "%s at %s: %s", name, place, cause);
    } else if (address != EB_WORLD) {
        snprintf(line, LINE_SIZE, "at %s: %s", place, cause);
    } else {
        snprintf(line, LINE_SIZE, "%s", cause);
    }
}

eb_status eb_log(eb_bus *bus, eb_status status, const char *event, eb_address address,
                 const char *format, ...) {
    // A hook whose own calls fail would never end.
    if (format == NULL || (bus != NULL && bus->log.muted)) {
        return status;
    }
    char line[LINE_SIZE];
    char text[CAUSE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    compose(line, text, event, address);

    const eb_log_entry entry = {status, event, address, line};
    if (bus == NULL) {
        write_stderr(NULL, &entry);
        return status;
    }
    bus->log.muted = true;
    eb_hook_begin(bus);
    bus->desc.log.write(bus->desc.log.context, &entry);
    eb_hook_end(bus);
    bus->log.muted = false;
    return status;
}

eb_status eb_log_no_memory(eb_bus *bus, const char *event, eb_address address, const char *what) {
    eb_log(bus, EB_ERR_MEMORY, event, address, "out of memory for %s", what);
    return EB_ERR_MEMORY;
}

eb_status eb_refuse_any(eb_bus *bus, const char *event) {
    return eb_log(bus, EB_ERR_ARGUMENT, event, EB_ANY, "EB_ANY can be observed, but not sent to");
}
