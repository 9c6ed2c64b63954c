using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Pratfall.Runtime")]
[assembly: InternalsVisibleTo("Pratfall.Editor")]
[assembly: InternalsVisibleTo("Pratfall.Tests")]
