from jetools.cli.main import main

main()
