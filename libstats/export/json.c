#include "export/json.h"

#include "base/utf8.h"

#include <ais-stats/rows.h>

enum {
    KEY_BYTES = 128
};

static void break_line(struct json *json, unsigned indent)
{
    output_char(json->output, '\n');
    while (indent--)
        output_text(json->output, "  ");
}

static inline void begin_value(struct json *json)
{
    if (json->has_key) {
        json->has_key = false;
        return;
    }
    if (json->has_member)
        output_char(json->output, ',');
    if (json->depth && json->depth <= json->broken_depth)
        break_line(json, json->depth);
    json->has_member = true;
}

void json_open(struct json *json, char bracket)
{
    begin_value(json);
    output_char(json->output, bracket);
    json->depth++;
    json->has_member = false;
}

void json_close(struct json *json, char bracket)
{
    if (json->depth-- <= json->broken_depth && json->has_member)
        break_line(json, json->depth);
    output_char(json->output, bracket);
    json->has_member = true;
}

/* Returns the rest of the name, from its first dot. */
static const char *write_key(struct json *json, const char *name, const char *suffix)
{
    begin_value(json);

    char *at = output_room(json->output, KEY_BYTES + sizeof "\"_base64\": ");
    const char *end = at + KEY_BYTES;
    *at++ = '"';
    while (*name && *name != '.' && at < end)
        *at++ = *name++;
    while (*suffix)
        *at++ = *suffix++;
    *at++ = '"';
    *at++ = ':';
    if (json->depth <= json->broken_depth)
        *at++ = ' ';
    json->output->next = at;
    json->has_key = true;
    return name;
}

struct json *json_key(struct json *json, const char *name)
{
    while (*(name = write_key(json, name, "")) == '.') {
        json_open(json, '{');
        name++;
    }
    return json;
}

void json_count(struct json *json, uint64_t count)
{
    begin_value(json);
    if (count == AIS_UNKNOWN)
        output_text(json->output, "null");
    else
        output_unsigned(json->output, count);
}

void json_signed(struct json *json, int64_t number)
{
    begin_value(json);
    output_signed(json->output, number);
}

void json_decimal(struct json *json, uint64_t number, unsigned places)
{
    begin_value(json);
    output_decimal(json->output, number, places);
}

void json_bool(struct json *json, bool truth)
{
    begin_value(json);
    output_text(json->output, truth ? "true" : "false");
}

static bool is_plain(const struct json *json, unsigned char byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\' &&
           (byte != '<' || !json->in_html);
}

/* Writes a character that is not plain ASCII, and returns its length. */
static size_t write_special(struct output *output, const char *text)
{
    size_t length = utf8_length(text);

    if (!length) {
        output_text(output, "\\ufffd");
        return 1;
    }
    if (*text == '"' || *text == '\\')
        output_bytes(output, (char[]){'\\', *text}, 2);
    else if (length == 1 || utf8_is_control(text))
        output_format(output, "\\u%04x", (unsigned char)text[length - 1]);
    else
        output_bytes(output, text, length);
    return length;
}

bool json_string(struct json *json, const char *text)
{
    bool is_exact = true;

    if (!text) {
        json_count(json, AIS_UNKNOWN);
        return true;
    }
    begin_value(json);
    output_char(json->output, '"');
    while (*text) {
        const char *plain = text;

        while (is_plain(json, *text))
            text++;
        output_bytes(json->output, plain, text - plain);
        if (!*text)
            break;
        is_exact &= utf8_length(text) != 0;
        text += write_special(json->output, text);
    }
    output_char(json->output, '"');
    return is_exact;
}

static void write_base64(struct output *output, const unsigned char *bytes, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t at = 0; at < length; at += 3) {
        size_t taken = length - at < 3 ? length - at : 3;
        uint32_t bits = 0;

        for (size_t i = 0; i < taken; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            output_char(output, i <= taken ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
}

void json_exact_string(struct json *json, const char *name, const char *text)
{
    const char *dot = strrchr(name, '.');

    if (json_string(json_key(json, name), text))
        return;
    write_key(json, dot ? dot + 1 : name, "_base64");
    begin_value(json);
    output_char(json->output, '"');
    write_base64(json->output, (const unsigned char *)text, strlen(text));
    output_char(json->output, '"');
}
