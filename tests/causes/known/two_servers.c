/* Asks a fast server often and a slow one seldom. */
#include "company.h"

STEP void ask_cache(int server)
{
    char byte = 0;

    send(server, &byte, 1, 0);
    recv(server, &byte, 1, 0);
}

STEP void ask_database(int server)
{
    char byte = 0;

    send(server, &byte, 1, 0);
    recv(server, &byte, 1, 0); /* CAUSE */
}

int main(void)
{
    int cache = connect_to("fast.sock"), database = connect_to("slow.sock");

    start_idle_threads();
    for (int i = 0; i < 21; i++) {
        ask_cache(cache);
        COMPUTE(2);
        if (i % 3 == 0)
            ask_database(database);
    }
}
