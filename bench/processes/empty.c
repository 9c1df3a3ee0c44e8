/* A library that does nothing. */
int empty_preload;
