// Asks a shell command, which takes its time, about each of six devices.
#include <stdio.h>

int main(void)
{
    char line[64];
    volatile double score = 1;
    for (int device = 0; device < 6; device++) {
        FILE *probe = popen("sleep 0.14; echo ready", "r"); // NOLINT(cert-env33-c)
        if (!fgets(line, sizeof line, probe))               // CAUSE
            return 1;
        pclose(probe);
        for (int i = 0; i < 3000000; i++)
            score = score * 0.999 + line[0];
    }
}
