/* Go's runtime never calls libc, not even to exit, so nothing later would show what it hid. */
#pragma once

/* Records a gap if Go's linker has left its note in the program. */
void go_runtime_notice(void);
