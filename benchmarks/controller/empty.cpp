// The size of a program without Abreast.
int main() { return 0; }
