#include "tls.h"

#include <eventbus/layer.h>

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <string.h>

enum { KEY_SIZE = 32, CERTIFICATE_SECONDS = 365 * 24 * 3600 };

static const char SUITES[] =
    "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_256_GCM_SHA384";
static const char EXPORTER_LABEL[] = "EXPERIMENTAL libeventbus tables 2";
static const char DIGITS[] = "0123456789abcdef";

// The cause of OpenSSL's first error. Its queue is left empty, for the host's own use of it.
static const char *take_error(void) {
    const unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    return reason != NULL ? reason : "OpenSSL gave no reason";
}

static bool refuse_file(eb_bus *bus, const char *what, const char *path) {
    const eb_status status = ERR_SYSTEM_ERROR(ERR_peek_error()) ? EB_ERR_IO : EB_ERR_FORMAT;
    eb_log(bus, status, NULL, EB_WORLD, "\"%s\" does not serve as %s in PEM form: %s", path, what,
           take_error());
    return false;
}

static bool refuse_setup(eb_bus *bus) {
    eb_log(bus, EB_ERR_IO, NULL, EB_WORLD, "TLS could not be set up: %s", take_error());
    return false;
}

static bool write_fingerprint(const X509 *certificate, char text[EB_DIGEST_DIGITS + 1]) {
    unsigned char digest[EVP_MAX_MD_SIZE];
    if (certificate == NULL || X509_digest(certificate, EVP_sha256(), digest, NULL) != 1) {
        return false;
    }
    for (size_t i = 0; i < EB_DIGEST_DIGITS; i++) {
        text[i] = DIGITS[digest[i / 2] >> (i % 2 == 0 ? 4 : 0) & 15];
    }
    text[EB_DIGEST_DIGITS] = '\0';
    return true;
}

// It also takes what `openssl x509 -fingerprint -sha256` prints, and a line from a file.
static bool read_fingerprint(const char *given, char text[EB_DIGEST_DIGITS + 1]) {
    const char *label_end = strchr(given, '=');
    size_t count = 0;
    for (const char *at = label_end != NULL ? label_end + 1 : given; *at != '\0'; at++) {
        const char digit = (char)(*at >= 'A' && *at <= 'F' ? *at - 'A' + 'a' : *at);
        if (strchr(DIGITS, digit) != NULL && count < EB_DIGEST_DIGITS) {
            text[count++] = digit;
        } else if (strchr(": \t\r\n", digit) == NULL) {
            return false;
        }
    }
    text[count] = '\0';
    return count == EB_DIGEST_DIGITS;
}

static bool make_certificate(SSL_CTX *context) {
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    X509 *made = X509_new();
    X509_NAME *name = made != NULL ? X509_get_subject_name(made) : NULL;
    const bool done =
        key != NULL && name != NULL && X509_set_version(made, X509_VERSION_3) == 1 &&
        ASN1_INTEGER_set(X509_get_serialNumber(made), 1) == 1 &&
        X509_gmtime_adj(X509_getm_notBefore(made), 0) != NULL &&
        X509_gmtime_adj(X509_getm_notAfter(made), CERTIFICATE_SECONDS) != NULL &&
        X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"libeventbus",
                                   -1, -1, 0) == 1 &&
        X509_set_issuer_name(made, name) == 1 && X509_set_pubkey(made, key) == 1 &&
        X509_sign(made, key, EVP_sha256()) != 0 && SSL_CTX_use_certificate(context, made) == 1 &&
        SSL_CTX_use_PrivateKey(context, key) == 1;
    X509_free(made);
    EVP_PKEY_free(key);
    return done;
}

// Without this, OpenSSL would stop the game to ask at the terminal.
static int give_no_password(char *buffer, int size, int writing, void *user) {
    (void)buffer, (void)size, (void)writing, (void)user;
    return -1;
}

static bool set_up_server(eb_tls_config *self, eb_bus *bus, const eb_enet_desc *desc) {
    const char *key_file = desc->key_file != NULL ? desc->key_file : desc->certificate_file;
    SSL_CTX_set_default_passwd_cb(self->context, give_no_password);
    if (desc->certificate_file == NULL) {
        if (!make_certificate(self->context)) {
            return refuse_setup(bus);
        }
    } else if (SSL_CTX_use_certificate_chain_file(self->context, desc->certificate_file) != 1) {
        return refuse_file(bus, "a certificate", desc->certificate_file);
    }
    const X509 *certificate = SSL_CTX_get0_certificate(self->context);
    if (key_file != NULL &&
        (SSL_CTX_use_PrivateKey_file(self->context, key_file, SSL_FILETYPE_PEM) != 1 ||
         SSL_CTX_check_private_key(self->context) != 1)) {
        return refuse_file(bus, "the certificate's key, with no password,", key_file);
    }
    return write_fingerprint(certificate, self->fingerprint) || refuse_setup(bus);
}

static bool set_up_client(eb_tls_config *self, eb_bus *bus, const eb_enet_desc *desc) {
    if (desc->fingerprint != NULL && !read_fingerprint(desc->fingerprint, self->expected)) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD,
               "the fingerprint \"%s\" is not a SHA-256 in 64 hex digits", desc->fingerprint);
        return false;
    }
    if (desc->authority_file == NULL && desc->host_name == NULL) {
        return true;
    }
    if (desc->authority_file != NULL &&
        SSL_CTX_load_verify_file(self->context, desc->authority_file) != 1) {
        return refuse_file(bus, "a list of authorities", desc->authority_file);
    }
    const char *name = desc->host_name != NULL ? desc->host_name : desc->address;
    X509_VERIFY_PARAM *checks = SSL_CTX_get0_param(self->context);
    SSL_CTX_set_verify(self->context, SSL_VERIFY_PEER, NULL);
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return ((desc->authority_file != NULL ||
             SSL_CTX_set_default_verify_paths(self->context) == 1) &&
            (X509_VERIFY_PARAM_set1_ip_asc(checks, name) == 1 ||
             X509_VERIFY_PARAM_set1_host(checks, name, 0) == 1)) ||
           refuse_setup(bus);
}

bool eb_tls_checks_server(const eb_enet_desc *desc) {
    return desc->fingerprint != NULL || desc->authority_file != NULL || desc->host_name != NULL;
}

// An option that would silently protect nothing.
static const char *idle_option(const eb_enet_desc *desc, bool is_server) {
    if (is_server ? eb_tls_checks_server(desc)
                  : desc->certificate_file != NULL || desc->key_file != NULL) {
        return "only a server has a certificate and a key, and only a client checks them";
    }
    if (desc->key_file != NULL && desc->certificate_file == NULL) {
        return "key_file needs certificate_file";
    }
    return desc->host_name != NULL && desc->host_name[0] == '\0' ? "host_name is empty" : NULL;
}

bool eb_tls_config_init(eb_tls_config *self, eb_bus *bus, const eb_enet_desc *desc,
                        bool is_server) {
    const char *fault = idle_option(desc, is_server);
    if (fault != NULL) {
        eb_log(bus, EB_ERR_ARGUMENT, NULL, EB_WORLD, "%s", fault);
        return false;
    }
    ERR_clear_error();
    self->context = SSL_CTX_new(is_server ? TLS_server_method() : TLS_client_method());
    if (self->context == NULL ||
        SSL_CTX_set_min_proto_version(self->context, TLS1_3_VERSION) != 1 ||
        SSL_CTX_set_ciphersuites(self->context, SUITES) != 1 ||
        SSL_CTX_set_num_tickets(self->context, 0) != 1) {
        return refuse_setup(bus);
    }
    SSL_CTX_clear_options(self->context, SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
    SSL_CTX_set_session_cache_mode(self->context, SSL_SESS_CACHE_OFF);
    return is_server ? set_up_server(self, bus, desc) : set_up_client(self, bus, desc);
}

void eb_tls_config_free(eb_tls_config *self) {
    SSL_CTX_free(self->context);
}

bool eb_tls_init(eb_tls *self, const eb_tls_config *config, bool is_server) {
    BIO *in = BIO_new(BIO_s_mem());
    BIO *out = BIO_new(BIO_s_mem());
    self->ssl = in != NULL && out != NULL ? SSL_new(config->context) : NULL;
    if (self->ssl == NULL) {
        BIO_free(in);
        BIO_free(out);
        ERR_clear_error();
        return false;
    }
    SSL_set_bio(self->ssl, in, out);
    (is_server ? SSL_set_accept_state : SSL_set_connect_state)(self->ssl);
    return true;
}

void eb_tls_free(eb_tls *self) {
    SSL_free(self->ssl);
    EVP_CIPHER_CTX_free(self->sending.cipher);
    EVP_CIPHER_CTX_free(self->receiving.cipher);
    OPENSSL_cleanse(self, sizeof *self);
}

bool eb_tls_feed(eb_tls *self, const uint8_t *bytes, size_t size) {
    return BIO_write(SSL_get_rbio(self->ssl), bytes, (int)size) == (int)size;
}

size_t eb_tls_pending(const eb_tls *self) {
    return BIO_ctrl_pending(SSL_get_wbio(self->ssl));
}

void eb_tls_drain(eb_tls *self, uint8_t *bytes, size_t size) {
    BIO_read(SSL_get_wbio(self->ssl), bytes, (int)size);
}

static bool set_key(eb_tls_key *key, const EVP_CIPHER *cipher, const uint8_t *secret,
                    bool sending) {
    memcpy(key->iv, secret + KEY_SIZE, EB_NONCE_SIZE);
    key->cipher = EVP_CIPHER_CTX_new();
    return key->cipher != NULL &&
           EVP_CipherInit_ex(key->cipher, cipher, NULL, secret, NULL, sending) == 1;
}

static bool export_keys(eb_tls *self) {
    const EVP_CIPHER *cipher =
        EVP_get_cipherbynid(SSL_CIPHER_get_cipher_nid(SSL_get_current_cipher(self->ssl)));
    const int is_server = SSL_is_server(self->ssl);
    uint8_t secrets[2][KEY_SIZE + EB_NONCE_SIZE]; // For what the client sends, and the server.
    const bool done =
        cipher != NULL &&
        SSL_export_keying_material(self->ssl, secrets[0], sizeof secrets, EXPORTER_LABEL,
                                   sizeof EXPORTER_LABEL - 1, NULL, 0, 0) == 1 &&
        set_key(&self->sending, cipher, secrets[is_server], true) &&
        set_key(&self->receiving, cipher, secrets[!is_server], false);
    OPENSSL_cleanse(secrets, sizeof secrets);
    return done;
}

const char *eb_tls_shake(eb_tls *self, eb_tls_config *config) {
    ERR_clear_error();
    const int result = SSL_do_handshake(self->ssl);
    if (result != 1) {
        if (SSL_get_error(self->ssl, result) == SSL_ERROR_WANT_READ) {
            return NULL;
        }
        const char *reason = take_error();
        const long verdict = SSL_get_verify_result(self->ssl);
        const bool judged =
            SSL_get_verify_mode(self->ssl) != SSL_VERIFY_NONE && verdict != X509_V_OK;
        return judged ? X509_verify_cert_error_string(verdict) : reason;
    }
    if (!SSL_is_server(self->ssl)) {
        char shown[EB_DIGEST_DIGITS + 1];
        if (!write_fingerprint(SSL_get0_peer_certificate(self->ssl), shown)) {
            return take_error();
        }
        if (config->expected[0] != '\0' && strcmp(shown, config->expected) != 0) {
            return "the server has another fingerprint";
        }
        memcpy(config->fingerprint, shown, sizeof shown);
    }
    self->secure = export_keys(self);
    return self->secure ? NULL : take_error();
}

bool eb_tls_write(eb_tls *self, const void *bytes, size_t size) {
    size_t written = 0;
    const bool done = SSL_write_ex(self->ssl, bytes, size, &written) == 1;
    if (!done) {
        ERR_clear_error();
    }
    return done;
}

bool eb_tls_read(eb_tls *self, uint8_t *bytes, size_t size, size_t *have) {
    size_t count = 0;
    if (!SSL_has_pending(self->ssl) && BIO_ctrl_pending(SSL_get_rbio(self->ssl)) == 0) {
        return true;
    }
    if (SSL_read_ex(self->ssl, bytes, size, &count) == 1) {
        *have += count;
        return true;
    }
    // The host's own errors may be in the queue, and SSL_get_error() would take them for ours.
    if (SSL_want_read(self->ssl)) {
        return true;
    }
    ERR_clear_error();
    return false;
}

// All but the tag. The nonce is the IV, with the kind mixed into its first byte and the number into
// its last eight.
static bool run_cipher(const eb_tls_key *key, eb_sealing packet) {
    uint8_t nonce[EB_NONCE_SIZE];
    memcpy(nonce, key->iv, sizeof nonce);
    nonce[0] ^= (uint8_t)packet.kind;
    for (size_t i = 0; i < 8; i++) {
        nonce[4 + i] ^= (uint8_t)(packet.number >> 8 * i);
    }
    int size = 0;
    return EVP_CipherInit_ex(key->cipher, NULL, NULL, NULL, nonce, -1) == 1 &&
           EVP_CipherUpdate(key->cipher, packet.to, &size, packet.from, (int)packet.size) == 1;
}

bool eb_tls_seal(eb_tls *self, eb_sealing packet, uint8_t tag[EB_TAG_SIZE]) {
    int size = 0;
    return run_cipher(&self->sending, packet) &&
           EVP_CipherFinal_ex(self->sending.cipher, tag, &size) == 1 &&
           EVP_CIPHER_CTX_ctrl(self->sending.cipher, EVP_CTRL_AEAD_GET_TAG, EB_TAG_SIZE, tag) == 1;
}

bool eb_tls_open(eb_tls *self, eb_sealing packet, const uint8_t tag[EB_TAG_SIZE]) {
    uint8_t copy[EB_TAG_SIZE];
    int size = 0;
    return run_cipher(&self->receiving, packet) &&
           EVP_CIPHER_CTX_ctrl(self->receiving.cipher, EVP_CTRL_AEAD_SET_TAG, EB_TAG_SIZE,
                               memcpy(copy, tag, sizeof copy)) == 1 &&
           EVP_CipherFinal_ex(self->receiving.cipher, copy, &size) == 1;
}
