// Turns either spelling of an input into both.
#include "wires/call.h"
#include "wires/text.h"

#include <stdio.h>
#include <string.h>

// Both spellings pass through the same form: the values as text, joined by the separator.
typedef struct binder {
    eb_wires *wires;
    const eb_action *action;
    EB_ARRAY(char) text;
    size_t ends[EB_MAX_PARAMS];
    eb_value given[EB_MAX_PARAMS]; // Of a string, only the kind counts.
    char fault[EB_FAULT_SIZE];
    bool failed;
} binder;

static void append(binder *self, size_t index, const char *text, size_t length) {
    if (!eb_array_reserve(eb_memory_of(self->wires->bus), &self->text,
                          self->text.count + length + 1) ||
        self->text.items == NULL) {
        self->failed = true;
        return;
    }
    memcpy(self->text.items + self->text.count, text, length);
    self->text.count += length;
    self->ends[index] = self->text.count;
    self->text.items[self->text.count++] = self->action->separator;
}

static void take_arg(binder *self, const char *arg) {
    const size_t count = self->action->param_count;
    for (size_t i = 0; i < count; i++) {
        const char *end = i + 1 < count ? strchr(arg, self->action->separator) : NULL;
        const size_t length = end != NULL ? (size_t)(end - arg) : strlen(arg);
        self->given[i] = eb_string(length != 0 ? arg : NULL);
        append(self, i, arg, length);
        arg += length + (end != NULL);
    }
}

static void take_pair(binder *self, const eb_pair *pair) {
    const eb_action *action = self->action;
    eb_value_room room;
    const char *json =
        eb_value_has_parts(pair->value) ? eb_value_text(pair->value, &room) : pair->composite;
    size_t i = 0;
    while (i < action->param_count && strcmp(action->params[i].name, pair->name) != 0) {
        i++;
    }
    if (i == action->param_count) {
        eb_guess guess = {.wanted = pair->name};
        for (i = 0; i < action->param_count; i++) {
            eb_guess_offer(&guess, action->params[i].name);
        }
        eb_guess_tell(&guess, "parameter", self->fault, sizeof self->fault);
    } else if (json != NULL && !action->params[i].takes_json) {
        snprintf(self->fault, sizeof self->fault, "\"%.100s\" takes one value, not %.100s",
                 pair->name, json);
    } else if (self->given[i].kind != EB_VALUE_NONE) {
        snprintf(self->fault, sizeof self->fault, "\"%.100s\" is given twice", pair->name);
    } else {
        self->given[i] = pair->composite != NULL ? eb_string(pair->composite) : pair->value;
    }
}

static void take_params(binder *self, const eb_hook *hook) {
    for (size_t i = 0; i < hook->param_count && self->fault[0] == '\0'; i++) {
        take_pair(self, &hook->params[i]);
    }
    for (size_t i = 0; i < self->action->param_count; i++) {
        eb_value_room room;
        const char *text = eb_value_text(self->given[i], &room);
        append(self, i, text, strlen(text));
    }
}

static eb_value misfit(binder *self, const eb_param *param, const char *type, const char *text) {
    snprintf(self->fault, sizeof self->fault, "\"%.100s\" takes %s, not \"%.100s\"", param->name,
             type, text);
    return (eb_value){0};
}

static eb_value choose(binder *self, const eb_param *param, const char *text) {
    eb_guess guess = {.wanted = text};
    for (size_t i = 0; i < param->option_count; i++) {
        if (strcmp(param->options[i].value, text) == 0) {
            return eb_string(text);
        }
    }
    for (size_t i = 0; i < param->option_count; i++) {
        eb_guess_offer(&guess, param->options[i].value);
    }
    char what[80];
    snprintf(what, sizeof what, "\"%.60s\" option", param->name);
    eb_guess_tell(&guess, what, self->fault, sizeof self->fault);
    return (eb_value){0};
}

// Shows the form of `arg` too, since the usual cause is a wrong separator.
static void miss(binder *self, const eb_param *param) {
    const eb_action *action = self->action;
    snprintf(self->fault, sizeof self->fault, "\"%.100s\" needs a value", param->name);
    for (size_t i = 0; action->param_count > 1 && i < action->param_count; i++) {
        const size_t used = strlen(self->fault);
        const char separator[] = {action->separator, '\0'};
        snprintf(self->fault + used, sizeof self->fault - used, "%s%s",
                 i == 0 ? "; an arg is written " : separator, action->params[i].name);
    }
}

static eb_value convert(binder *self, const eb_param *param, eb_value given, char *text) {
    if (given.kind == EB_VALUE_NONE) {
        if (param->required) {
            miss(self, param);
        }
        return given;
    }
    text = param->type != EB_PARAM_STRING || param->trimmed ? eb_trim(text) : text;
    double number = 0;
    switch (param->type) {
    case EB_PARAM_NUMBER:
        return eb_parse_number(text, &number) ? eb_number(number)
                                              : misfit(self, param, "a number", text);
    case EB_PARAM_BOOL:
        if (strcmp(text, "true") == 0 || strcmp(text, "1") == 0) {
            return eb_bool(true);
        }
        return strcmp(text, "false") == 0 || strcmp(text, "0") == 0
                   ? eb_bool(false)
                   : misfit(self, param, "true or false", text);
    case EB_PARAM_ENUM:
        return choose(self, param, text);
    case EB_PARAM_VALUE:
        if (param->takes_json && eb_looks_like_json(text)) {
            return (eb_value){EB_VALUE_JSON, .string = text};
        }
        return given.kind == EB_VALUE_STRING ? eb_parse_value(text) : given;
    default:
        return eb_string(text);
    }
}

static size_t start_of(const binder *self, size_t index) {
    return index != 0 ? self->ends[index - 1] + 1 : 0;
}

static void fill(binder *self, eb_input *input) {
    size_t used = self->action->param_count;
    while (used != 0 && start_of(self, used - 1) == self->ends[used - 1]) {
        used--;
    }
    char *text = self->text.items;
    if (used != 0) {
        text[self->ends[used - 1]] = '\0';
        input->arg = eb_hold(self->wires, text, &self->failed);
    }
    for (size_t i = 0; i < self->action->param_count && self->fault[0] == '\0'; i++) {
        text[self->ends[i]] = '\0';
        const eb_value value =
            convert(self, &self->action->params[i], self->given[i], text + start_of(self, i));
        input->values[i] = eb_hold_value(self->wires, value, &self->failed);
    }
}

static size_t input_size(const eb_action *action) {
    return sizeof(eb_input) + action->param_count * sizeof(eb_value);
}

void eb_inputs_free(eb_wires *wires, eb_input *input) {
    while (input != NULL) {
        eb_input *older = input->older;
        for (size_t i = 0; i < input->action->param_count; i++) {
            eb_let_go_value(wires, input->values[i]);
        }
        eb_let_go(wires, input->arg);
        eb_let_go(wires, input->fault);
        eb_block_give(eb_memory_of(wires->bus), input, input_size(input->action));
        input = older;
    }
}

bool eb_recipe_bind(eb_recipe *recipe) {
    eb_wires *wires = recipe->wires;
    const eb_action *action = recipe->name->action;
    if (action == NULL || (recipe->input != NULL && recipe->input->action == action)) {
        return true;
    }
    eb_input *input = eb_zeroed_block(wires->bus, input_size(action));
    if (input == NULL) {
        return false;
    }
    input->action = action;
    binder self = {.wires = wires, .action = action};
    if (recipe->given.param_count != 0) {
        take_params(&self, &recipe->given);
    } else if (action->param_count != 0) {
        take_arg(&self, recipe->given.arg != NULL ? recipe->given.arg : "");
    } else {
        input->arg = eb_hold(wires, recipe->given.arg, &self.failed);
    }
    if (!self.failed) {
        fill(&self, input);
    }
    input->fault = eb_hold(wires, eb_unless_empty(self.fault), &self.failed);
    eb_array_free(eb_memory_of(wires->bus), &self.text);
    if (self.failed) {
        eb_inputs_free(wires, input);
        return false;
    }
    input->older = recipe->input;
    recipe->input = input;
    return true;
}
