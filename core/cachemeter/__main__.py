from cachemeter.cli.main import run

run()
