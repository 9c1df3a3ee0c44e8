/* Finding libais-agent.so. */
#pragma once

/* Its absolute path; or NULL, after a complaint. */
const char *find_agent(void);
