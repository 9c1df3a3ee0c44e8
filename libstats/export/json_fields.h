/* Writing a row's fields as the members of a JSON object. */
#pragma once

#include "export/json.h"
#include "view/fields.h"

/* The value alone. */
void json_field(struct json *json, const struct view *view, const struct field *field);

/* Dotted names become nested objects. */
void json_fields(struct json *json, const struct view *view, const struct fields *fields);
