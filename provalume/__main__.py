from provalume.cli import main

main()
