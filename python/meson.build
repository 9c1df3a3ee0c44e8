# Where the system's Python looks under the prefix, if it looks there at all.
folder = run_command(
  find_program('python3', native: true),
  '-c', '''
import os, site, sys, sysconfig
prefix = sys.argv[1]
searched = [*site.getsitepackages(), site.getusersitepackages()]
inside = [path for path in searched if path.startswith(os.path.join(prefix, "lib"))]
usual = sysconfig.get_path("purelib", "posix_prefix", {"base": prefix})
print(os.path.relpath([*inside, usual][0], prefix))''',
  get_option('prefix'),
  check: true,
).stdout().strip()

install_subdir('ais_stats', install_dir: folder, exclude_directories: '__pycache__')
