from ngage.cli import main

main()
