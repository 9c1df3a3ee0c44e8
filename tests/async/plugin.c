/* An extension module that brings liburing with it. */
#include "uring_steps.h"

void run_plugin(void);

void run_plugin(void)
{
    read_and_write_with(0);
    io_uring_queue_exit(&ring);
    print_accounts();
}
