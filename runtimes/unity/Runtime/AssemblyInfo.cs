using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Pratfall.Editor")]
