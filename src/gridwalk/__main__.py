"""`python -m gridwalk`."""

from gridwalk.cli.main import main

if __name__ == "__main__":
    main()
