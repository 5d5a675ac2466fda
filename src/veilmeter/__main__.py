from veilmeter.cli import main

main()
