/* Writing JSON: the commas, the line breaks and the escapes. */
#pragma once

#include "base/output.h"

enum {
    JSON_SCHEMA = 1 /* the version of the reports' layout */
};

/* What stands between the values of two fields, as in `},"write":{"ops":`. */
struct json_joint {
    const char *previous;
    const char *name;
    int8_t deepens_by;
    uint8_t length;
    char text[46];
};

/* Set the first three fields, and zero the rest. */
struct json {
    struct output *output;
    unsigned broken_depth; /* the members of this many outer levels each get a line */
    bool in_html;          /* no string may end the script element that holds it */
    unsigned depth;
    bool has_member;
    bool has_key;
    struct json_joint joints[256]; /* json_fields.c keeps the latest, by a hash of the names */
};

/* `bracket` is one of { [ and then one of } ]. */
void json_open(struct json *json, char bracket);
void json_close(struct json *json, char bracket);

/* Names the next value. A name is short and needs no escapes; "a.b" first opens an object "a". */
struct json *json_key(struct json *json, const char *name);

/* AIS_UNKNOWN is null. */
void json_count(struct json *json, uint64_t count);
void json_signed(struct json *json, int64_t number);
void json_decimal(struct json *json, uint64_t number, unsigned places);
void json_bool(struct json *json, bool truth);

/* NULL is null. Each byte that is not UTF-8 becomes U+FFFD, and then false is returned. */
bool json_string(struct json *json, const char *text);

/* A member, followed by NAME_base64 if its text is not UTF-8. */
void json_exact_string(struct json *json, const char *name, const char *text);
