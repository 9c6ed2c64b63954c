using System;
using System.Collections.Generic;
using System.Linq;

namespace Pratfall
{
    internal sealed class Events
    {
        public static readonly string[] Signals = { "launched", "landed", "settled", "get_up", "recovered" };

        /// <summary>In the order of their times.</summary>
        public readonly PratfallEvent[] All;
        readonly Dictionary<string, Action<PratfallEvent>> listeners = new Dictionary<string, Action<PratfallEvent>>();

        public Events(PratfallEvent[] listed)
        {
            All = Signals
                .Where(signal => !listed.Any(entry => entry.Name == signal && entry.Signal == signal))
                .Select(signal => new PratfallEvent(signal, signal, 0, null, new Dictionary<string, object> { ["name"] = signal, ["signal"] = signal }))
                .Concat(listed)
                .OrderBy(entry => entry.Time)
                .ToArray();
        }

        public void On(string name, Action<PratfallEvent> listener) => listeners[name] = Listeners(name) + listener;

        public void Off(string name, Action<PratfallEvent> listener) => listeners[name] = Listeners(name) - listener;

        public void Send(PratfallEvent entry) => Listeners(entry.Name)?.Invoke(entry);

        Action<PratfallEvent> Listeners(string name) => listeners.TryGetValue(name, out Action<PratfallEvent> found) ? found : null;
    }
}
