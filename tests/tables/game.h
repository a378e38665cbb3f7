// The tables and the moves that the suites share.
#ifndef TABLES_GAME_H
#define TABLES_GAME_H

#include <eventbus/tables.h>
#include <support/stage.h>

EB_TABLE(Up, "test.Up", EB_TO_SERVER, (EB_I32, n));
EB_TABLE(Down, "test.Down", EB_TO_CLIENTS, (EB_I32, n));
EB_TABLE(Full, "test.Full", EB_TO_SERVER, (EB_U8, small), (EB_ENTITY, target), (EB_BOOL, flag),
         (EB_TEXT, text, 8), (EB_F32, amount), (EB_VEC3, at), (EB_COLOR, color), (EB_I32, whole));
EB_TABLE(Chat, "test.Chat", EB_TO_SERVER, (EB_TEXT, text, 255));
EB_TABLE(News, "test.News", EB_TO_CLIENTS, (EB_TEXT, text, 255));

// An endpoint that has declared Up and Down. A server's default `admit` is admit_by_token().
eb_endpoint *make_server(eb_bus *bus, const eb_endpoint_desc *desc);
eb_endpoint *make_client(eb_bus *bus, const eb_endpoint_desc *desc);

// The token is the user's id, in one byte.
eb_user_id admit_by_token(void *context, eb_applicant *applicant);

// Connects over the loopback, and advances both sides until each knows.
void join(eb_endpoint *client, eb_endpoint *server, uint8_t user);
eb_endpoint *joined_client(eb_endpoint *server, uint8_t user);

// An advance, and a dispatch.
void step(eb_endpoint *endpoint);

// Flushes one side, and steps the other.
void pass(eb_endpoint *from, eb_endpoint *to);

// Has the journal note "+7" and "-7:kicked" for a server, and "c+7" and "c-7:kicked" for a client.
// A reason that the peer gave ends in "!".
void follow_connections(eb_bus *bus);
extern char last_goodbye[EB_MAX_TEXT + 1];

// Pushes rows numbered from `*next` to the server until one is refused, and gives that status.
eb_status push_up(eb_endpoint *client, int32_t *next);

// Text of EB_MAX_TEXT bytes.
const char *longest_text(void);

// Clears the log.
void forgive(void);

// A peer that the test speaks for, byte by byte.
typedef struct puppet {
    eb_endpoint *endpoint;
    eb_peer peer;
    size_t messages; // Sent to it so far. The last one follows, as far as it fits.
    size_t size;
    uint8_t heard[256];
    size_t backlog;
    eb_status send_status;
    int closes;
    eb_reason reason;
} puppet;

void puppet_open(puppet *self, eb_endpoint *endpoint);
eb_status puppet_say(puppet *self, const char *hex);

// Opens it on a server, and has it admitted.
void puppet_join(puppet *self, eb_endpoint *server, uint8_t user);

#endif
