from shroom_platform.cli import main

main()
