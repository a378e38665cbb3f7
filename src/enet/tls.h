// TLS 1.3 over bytes that the caller carries, and an AEAD under keys that are exported from it.
// Nothing here knows of ENet.
#ifndef EB_ENET_TLS_H
#define EB_ENET_TLS_H

#include <eventbus/enet.h>

#include <openssl/ssl.h>

enum { EB_TAG_SIZE = 16, EB_NONCE_SIZE = 12, EB_DIGEST_DIGITS = 64 };

// What all the connections of a socket share.
typedef struct eb_tls_config {
    SSL_CTX *context;
    char fingerprint[EB_DIGEST_DIGITS + 1]; // The server's, once it is known.
    char expected[EB_DIGEST_DIGITS + 1];    // On a client, what that must be, or "".
} eb_tls_config;

// Whether a client is to check who its server is.
bool eb_tls_checks_server(const eb_enet_desc *desc);

// Says whether it could, and else logs why not. Call eb_tls_config_free() either way.
bool eb_tls_config_init(eb_tls_config *self, eb_bus *bus, const eb_enet_desc *desc, bool is_server);
void eb_tls_config_free(eb_tls_config *self);

typedef struct eb_tls_key {
    EVP_CIPHER_CTX *cipher;
    uint8_t iv[EB_NONCE_SIZE];
} eb_tls_key;

// One connection. Zero is none.
typedef struct eb_tls {
    SSL *ssl;
    bool secure; // The handshake is done, the server has passed, and there are keys.
    eb_tls_key sending;
    eb_tls_key receiving;
} eb_tls;

bool eb_tls_init(eb_tls *self, const eb_tls_config *config, bool is_server);
void eb_tls_free(eb_tls *self);

// Passes in bytes from the peer, and takes out those that are for it.
bool eb_tls_feed(eb_tls *self, const uint8_t *bytes, size_t size);
size_t eb_tls_pending(const eb_tls *self);
void eb_tls_drain(eb_tls *self, uint8_t *bytes, size_t size);

// Takes the handshake as far as it can go. Gives why it failed, or NULL.
const char *eb_tls_shake(eb_tls *self, eb_tls_config *config);

bool eb_tls_write(eb_tls *self, const void *bytes, size_t size);

// Adds the number of bytes that it has read to `*have`. False if the stream is broken.
bool eb_tls_read(eb_tls *self, uint8_t *bytes, size_t size, size_t *have);

// A key serves both kinds of packet, and each kind counts its own nonces.
typedef enum eb_packet_kind { EB_CHUNK, EB_DATAGRAM } eb_packet_kind;

// A datagram is encrypted from `from` to `to`. A chunk of the TLS stream is only authenticated, and
// has no `to`.
typedef struct eb_sealing {
    eb_packet_kind kind;
    uint64_t number;
    const uint8_t *from;
    uint8_t *to;
    size_t size;
} eb_sealing;

bool eb_tls_seal(eb_tls *self, eb_sealing packet, uint8_t tag[EB_TAG_SIZE]);
bool eb_tls_open(eb_tls *self, eb_sealing packet, const uint8_t tag[EB_TAG_SIZE]);

#endif
