// Says why a row or a hook does not run.
#include "wires/rows.h"
#include "wires/text.h"

#include <stdarg.h>
#include <stdio.h>

// However little patience is left, a search tries this many names.
enum { FEWEST_TRIED = 256 };

// A scene may have as many names as it has rows with a bad target. Each search spends patience,
// which only new names restore, so that the searches together stay linear.
static void offer_entities(eb_wires *wires, eb_guess *guess) {
    const eb_slots *slots = &wires->symbols.slots;
    for (uint32_t number = 1; number < slots->end; number++) {
        if (wires->patience == 0 && number > FEWEST_TRIED) {
            return;
        }
        wires->patience -= wires->patience != 0;
        const eb_symbol_record *record = eb_slots_live(slots, number);
        if (record != NULL && record->symbol->bearer_count != 0) {
            eb_guess_offer(guess, record->symbol->text);
        }
    }
}

void eb_call_explain(eb_wires *wires, const eb_call *call, eb_wire_fault fault,
                     const eb_symbol *name, char *message, size_t size) {
    if (fault == EB_FAULT_INPUT) {
        snprintf(message, size, "%.60s: %s", call->recipe->name->text, call->recipe->input->fault);
        return;
    }
    eb_guess guess = {.wanted = name->text};
    if (fault == EB_FAULT_TARGET) {
        offer_entities(wires, &guess);
        eb_guess_tell(&guess, "target", message, size);
        return;
    }
    const bool is_action = fault == EB_FAULT_ACTION;
    for (size_t i = 0; i < wires->registry.count; i++) {
        const eb_symbol *known = wires->registry.items[i];
        if (is_action ? known->action != NULL : known->condition != NULL) {
            eb_guess_offer(&guess, known->text);
        }
    }
    const char *what = is_action ? "action" : call->place != NULL ? "condition" : "guard";
    eb_guess_tell(&guess, what, message, size);
}

static bool is_news(eb_call *call, unsigned fault) {
    if (fault == EB_FAULT_INPUT && call->blamed != call->recipe->input) {
        call->blamed = call->recipe->input;
        call->warned &= ~fault;
    }
    const bool news = (call->warned & fault) == 0;
    call->warned |= fault;
    return news;
}

static void tell(eb_wires *wires, eb_call *call, eb_address source, const char *message) {
    const uint32_t number = eb_node_find(wires, source);
    const eb_node *node = number != 0 ? eb_node_at(wires, number) : &(const eb_node){0};
    char who[112] = "an unnamed entity";
    if (node->name != NULL) {
        snprintf(who, sizeof who, "\"%.100s\"", node->name->text);
    }
    if (call->place != NULL) {
        eb_log(wires->bus, EB_OK, NULL, source, "%s%s%s: %s", call->place,
               source != EB_WORLD ? ", on " : "", source != EB_WORLD ? who : "", message);
        return;
    }
    const eb_wired_row *row = EB_CONTAINER(call, eb_wired_row, call);
    char which[32] = "a removed row";
    for (size_t i = 0; i < node->rows.count; i++) {
        if (node->rows.items[i] == row) {
            snprintf(which, sizeof which, "row %u", (unsigned)i);
        }
    }
    eb_log(wires->bus, EB_OK, row->wire.event, source, "%s of %s: %s", which, who, message);
}

void eb_call_warn(eb_wires *wires, eb_call *call, eb_address source, eb_wire_fault fault,
                  const eb_symbol *name) {
    if (!is_news(call, fault)) {
        return;
    }
    char message[EB_FAULT_SIZE];
    if (fault == EB_FAULT_TARGET && name->changed != 0) {
        snprintf(message, sizeof message, "no entity is named \"%.100s\" any more", name->text);
    } else {
        eb_call_explain(wires, call, fault, name, message, sizeof message);
    }
    tell(wires, call, source, message);
}

bool eb_call_prepare(eb_wires *wires, eb_call *call, eb_address source) {
    if (call->recipe->name->action == NULL) {
        eb_call_warn(wires, call, source, EB_FAULT_ACTION, call->recipe->name);
    } else if (!eb_recipe_bind(call->recipe)) {
        eb_wires_starved(wires, source);
    } else if (call->recipe->input->fault != NULL) {
        eb_call_warn(wires, call, source, EB_FAULT_INPUT, NULL);
    } else {
        return true;
    }
    return false;
}

void eb_action_warn(const eb_action_context *ctx, const char *format, ...) {
    if (ctx != NULL && format != NULL && is_news(ctx->call, EB_FAULT_EFFECT)) {
        char message[EB_FAULT_SIZE];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        tell(ctx->wires, ctx->call, ctx->source, message);
    }
}
