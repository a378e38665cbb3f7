# Configure with clang and -Dc_args=-fsanitize=fuzzer-no-link, so that the libraries give coverage.
fuzz_link_args = ['-fsanitize=fuzzer']

subdir('wires')
subdir('tables')
subdir('save')
