# The chain schema, bindings, package sets the length. The manuals wait longer in sum, but side by side.
package: bindings manual1 manual2 manual3
	@true
schema:
	sleep 0.1
bindings: schema
	awk 'BEGIN { for (i = 0; i < 25000000; i++) s += i }' # CAUSE
manual1 manual2 manual3:
	sleep 0.4
